import { openRunFolder } from '../run-folder';

declare global {
  var sweepRunFolder: () => Promise<void>;
}

export default function globalSetup(): void {
  globalThis.sweepRunFolder = openRunFolder();
}
