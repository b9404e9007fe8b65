import { readFileSync } from 'fs';
import { setTimeout as sleep } from 'timers/promises';
import { eventually } from './eventually';
import { Process, run } from './process';

const PCAP_HEADER_BYTES = 24;
const RECORD_HEADER_BYTES = 16;
const RECORD_LENGTH_OFFSET = 8;

/** What a capture saw. */
export class Packets {
  /** Whole Ethernet frames. */
  public readonly frames: Buffer[] = [];

  constructor(public readonly file: string) {
    const pcap = readFileSync(file);
    for (let start = PCAP_HEADER_BYTES; start < pcap.length;) {
      const end = start + RECORD_HEADER_BYTES + pcap.readUInt32LE(start + RECORD_LENGTH_OFFSET);
      this.frames.push(pcap.subarray(start + RECORD_HEADER_BYTES, end));
      start = end;
    }
  }

  /** How many frames hold these bytes in clear, however deeply encapsulated. */
  public countContaining(payload: string | Buffer): number {
    return this.frames.filter((frame) => frame.includes(payload)).length;
  }

  /** tcpdump's line for each packet that matches a pcap filter. */
  public async matching(filter: string): Promise<string[]> {
    const lines = await run(['tcpdump', '-Z', 'root', '-nq', '-r', this.file, filter]);
    return lines.split('\n').filter((line) => /^\d\d:\d\d:/.test(line)); // a tunnel's inner packet takes a second line
  }
}

/** A running tcpdump. */
export class Capture {
  public static async start(
    spawn: (command: string[]) => Process,
    device: string,
    filter: string,
    file: string,
  ): Promise<Capture> {
    const tcpdump = spawn([
      'tcpdump',
      '-Z',
      'root',
      '-n',
      '--immediate-mode',
      '-B',
      '65536',
      '-i',
      device,
      '-w',
      file,
      filter,
    ]);
    await eventually(() => !tcpdump.running || tcpdump.stderr.includes('listening on'), { intervalMs: 50 });
    if (!tcpdump.running) throw new Error(`tcpdump did not start: ${tcpdump.stderr}`);
    return new Capture(tcpdump, file);
  }

  private constructor(
    private readonly tcpdump: Process,
    private readonly file: string,
  ) {}

  /** Throws if the capture is incomplete, since "no plaintext was seen" would then prove nothing. */
  public async stop(): Promise<Packets> {
    if (!this.tcpdump.running) throw new Error(`tcpdump ended early: ${this.tcpdump.stderr}`);
    await sleep(300); // on a signal, tcpdump abandons what it has not yet read
    const { stderr } = await this.tcpdump.stop();
    if (!/^0 packets dropped by kernel/m.test(stderr)) {
      throw new Error(`the capture lost packets; narrow its filter\n${stderr}`);
    }
    return new Packets(this.file);
  }
}
