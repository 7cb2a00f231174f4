// A scratch folder, and the programs that a test runs in it. All of them end with the test.
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

export const built = (path: string) => join(process.env.OUTPUT ?? "", path);

export type Variables = Record<string, string>;

export class Running {
  output = "";
  private readonly ended: Promise<unknown>;

  constructor(private readonly child: ChildProcess) {
    this.ended = once(child, "exit");
    for (const stream of [child.stdout, child.stderr]) {
      stream?.on("data", (piece) => {
        this.output += piece;
      });
    }
  }

  signal(signal: NodeJS.Signals) {
    this.child.kill(signal);
  }

  /** Returns its exit status. */
  async stop(): Promise<number | null> {
    this.child.kill();
    await this.ended;
    return this.child.exitCode;
  }
}

export class Desk {
  readonly folder = mkdtempSync(join(tmpdir(), "stoker-test-"));
  private readonly endings: (() => unknown)[] = [];

  path(name: string): string {
    return join(this.folder, name);
  }

  write(name: string, content: string) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content);
  }

  read(name: string): string {
    return readFileSync(this.path(name), "utf8");
  }

  /** Fails unless the program exits with 0. */
  async run(program: string, words: string[], variables: Variables = {}): Promise<string> {
    return (await promisify(execFile)(program, words, this.setting(variables))).stdout;
  }

  start(program: string, words: string[], variables: Variables = {}): Running {
    const running = new Running(spawn(program, words, this.setting(variables)));
    this.atEnd(() => running.stop());
    return running;
  }

  atEnd(ending: () => unknown) {
    this.endings.unshift(ending);
  }

  async clear() {
    for (const ending of this.endings) await ending();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 10 });
  }

  private setting(variables: Variables) {
    const own = {
      STOKER_TUNE: "0",
      STOKER_RPC_PASSWORD: "",
      STOKER_DIR: this.path("no-daemon"),
      STOKER_CLAIMS_DIR: this.path("claims"),
      XDG_CONFIG_HOME: this.path("config"),
      XDG_STATE_HOME: this.path("state"),
      no_proxy: "127.0.0.1",
    };
    return { cwd: this.folder, env: { ...process.env, ...own, ...variables } };
  }
}
