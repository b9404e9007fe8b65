/**
 * The three stages of a synth. Each may use only those before it:
 * - `claims` read props;
 * - `derived` objects read claims;
 * - `analysis` reads rendered objects, and yields errors, warnings and reports.
 */
const STAGES = ['claims', 'derived', 'analysis'] as const;

export type Stage = (typeof STAGES)[number];

const ACTIVITY: Readonly<Record<Stage, string>> = {
  claims: 'its claims were being collected',
  derived: 'its objects were being rendered',
  analysis: 'it was being checked or reported on',
};

/** Turns an answer that depends on itself into an error that names the construct, in place of a stack overflow. */
export class StageGuard {
  private running?: { readonly stage: Stage; readonly path: string };

  /** Does `work` for the construct at `path`. */
  public run<T>(stage: Stage, path: string, work: () => T): T {
    const outer = this.running;
    if (outer && STAGES.indexOf(stage) >= STAGES.indexOf(outer.stage)) {
      throw new Error(
        `${outer.path}: the network was read while ${ACTIVITY[outer.stage]}, so the answer would depend on itself; ` +
          "read the network's report, images, warnings and flows outside any Lazy of its own objects",
      );
    }
    this.running = { stage, path };
    try {
      return work();
    } finally {
      this.running = outer;
    }
  }
}
