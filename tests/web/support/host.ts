// A real stokerd with simulated cards.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { built, type Desk, type Running, type Variables } from "./desk";

const tests = join(__dirname, "../..");

// Other tests keep the CPUs busy, which must not suspend anything.
const preferences = "<global_preferences><suspend_cpu_usage>0</suspend_cpu_usage></global_preferences>";

export class Host {
  private daemon?: Running;

  constructor(
    private readonly desk: Desk,
    readonly name: string,
    private readonly variables: Variables = {},
  ) {}

  /** `rig` is a file in tests/simgpu/rigs, without its ending. */
  static async withCards(
    desk: Desk,
    name: string,
    rig = "one-nvidia",
    variables: Variables = {},
    ofEachCard: object = {},
  ): Promise<Host> {
    const described = JSON.parse(readFileSync(`${tests}/simgpu/rigs/${rig}.json`, "utf8"));
    for (const card of described.cards) Object.assign(card, ofEachCard);
    desk.write(`${name}.json`, JSON.stringify(described));
    const words = [
      "install",
      `${process.env.BUILD}/simgpu`,
      desk.path(`${name}.json`),
      desk.path(`${name}-rig`),
    ];
    const lines = await desk.run(process.env.PYTHON ?? "", ["-B", "-m", "simgpu", ...words], {
      PYTHONPATH: tests,
    });
    const drivers = Object.fromEntries(
      [...lines.matchAll(/^(\w+)=(.*)$/gm)].map(([, key, value]) => [key, value]),
    );
    return new Host(desk, name, { ...drivers, ...variables }).start();
  }

  async start(): Promise<Host> {
    this.desk.write(`${this.name}/global_prefs_override.xml`, preferences);
    const flags = ["--dir", this.name, "--no_gui_rpc", "--skip_cpu_benchmarks", "--unsigned_apps_ok"];
    this.daemon = this.desk.start(built("bin/stokerd"), flags, this.variables);
    await expect(() => this.stoker("projects")).toPass();
    return this;
  }

  async stop() {
    await this.daemon?.stop();
  }

  /** Until the test ends it takes connections, and answers none. */
  freeze() {
    this.daemon?.signal("SIGSTOP");
    this.desk.atEnd(() => this.daemon?.signal("SIGCONT"));
  }

  stoker(command: string, ...words: string[]): Promise<string> {
    return this.desk.run(built("bin/stoker"), [command, "--dir", this.name, ...words], this.variables);
  }

  /** A batch of tasks that checkpoint and hold a card until finish(). Each input holds its own name. */
  submit(batch: string, tasks: string[]): Promise<string> {
    return this.submitProgram(batch, tasks, built("test-bin/scripted_app"), this.desk.folder);
  }

  finish(task: string) {
    this.desk.write(`${task}.go`, "");
  }

  submitProgram(batch: string, tasks: string[], program: string, ...words: string[]): Promise<string> {
    for (const task of tasks) this.desk.write(`inputs/${task}`, task);
    const inputs = tasks.map((task) => `inputs/${task}`);
    return this.stoker("submit", "--class", "cuda", "--out", batch, program, ...inputs, "--", ...words);
  }

  /** Each task's state, by its input's name. */
  async states(): Promise<Record<string, string>> {
    const { tasks }: { tasks: { name: string; state: string }[] } = JSON.parse(
      await this.stoker("tasks", "--json"),
    );
    return Object.fromEntries(tasks.map(({ name, state }) => [name.replace(/#\d+$/, ""), state]));
  }

  password(): string {
    return this.desk.read(`${this.name}/gui_rpc_auth.cfg`).trim();
  }

  /** A port that leads to the daemon, as a tunnel does. The daemon cannot be told to take any that is free. */
  async openPort(): Promise<string> {
    const server = createServer((near) => {
      const far = connect(this.desk.path(`${this.name}/boinc_socket`));
      near.pipe(far).pipe(near);
      near.on("error", () => far.destroy());
      far.on("error", () => near.destroy());
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    this.desk.atEnd(() => server.close());
    return `127.0.0.1:${(server.address() as AddressInfo).port}`;
  }
}
