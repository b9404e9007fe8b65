import { TestEnvironment } from 'jest-environment-node';

declare global {
  /** Each is called when a test or hook fails, and what it returns is printed. */
  var failureReporters: Set<() => Promise<string>>;
}

/** Lets a lab describe itself at the moment of a failure, before any hook tidies up. */
export default class Environment extends TestEnvironment {
  private readonly reporters: typeof failureReporters = new Set();

  public async setup(): Promise<void> {
    await super.setup();
    this.global.failureReporters = this.reporters;
  }

  public async handleTestEvent(event: { name: string; test?: { name: string } }): Promise<void> {
    if (event.name !== 'test_fn_failure' && event.name !== 'hook_failure') return;
    for (const report of this.reporters) {
      process.stderr.write(`\n===== When "${event.test?.name ?? 'a hook'}" failed =====\n${await report().catch(String)}\n`);
    }
  }
}
