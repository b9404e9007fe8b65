import { TestEnvironment } from 'jest-environment-node';

declare global {
  /** Their diagnostics are printed when a test or hook fails. */
  var runningLabs: Set<{ diagnostics(): Promise<string> }>;
}

/** Lets a lab describe itself at the moment of a failure, before any hook tidies up. */
export default class Environment extends TestEnvironment {
  private readonly labs: typeof runningLabs = new Set();

  public async setup(): Promise<void> {
    await super.setup();
    this.global.runningLabs = this.labs;
  }

  public async handleTestEvent(event: { name: string; test?: { name: string } }): Promise<void> {
    if (event.name !== 'test_fn_failure' && event.name !== 'hook_failure') return;
    for (const lab of this.labs) {
      process.stderr.write(
        `\n===== When "${event.test?.name ?? 'a hook'}" failed =====\n${await lab.diagnostics().catch(String)}\n`,
      );
    }
  }
}
