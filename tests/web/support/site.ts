// A running `stoker web`.
import { request } from "node:http";
import { expect } from "@playwright/test";
import { built, type Desk, type Running } from "./desk";
import type { Host } from "./host";

export interface Answer {
  status?: number;
  headers: Record<string, unknown>;
  text: string;
}

export class Site {
  private token = "";

  private constructor(
    readonly server: Running,
    readonly url: string,
    readonly password: string,
  ) {}

  static async start(desk: Desk, hosts: Host[], ...flags: string[]): Promise<Site> {
    const dirs = hosts.flatMap(({ name }) => ["--dir", `${name}=${name}`]);
    const port = flags.includes("--port") ? [] : ["--port", "0"];
    const server = desk.start(built("bin/stoker"), ["web", ...port, ...dirs, ...flags]);
    const announcement = /page is at http:.*:(\d+)\/\n[\s\S]*password in (.*)\n/;
    await expect.poll(() => server.output).toMatch(announcement);
    const [, taken, file] = announcement.exec(server.output) ?? [];
    return new Site(server, `http://127.0.0.1:${taken}/`, (await desk.run("cat", [file])).trim());
  }

  /** With a `form` it is posted. Unlike fetch(), this sends any header and any path as it is given. */
  ask(path: string, form?: Record<string, string>, headers: Record<string, string> = {}): Promise<Answer> {
    const login = this.token ? { Authorization: `Bearer ${this.token}` } : {};
    const options = {
      path: `/${path}`,
      method: form ? "POST" : "GET",
      agent: false,
      headers: { "Content-Type": "application/x-www-form-urlencoded", ...login, ...headers },
    };
    return new Promise((resolve, reject) => {
      const sent = request(this.url, options, async (answer) => {
        let text = "";
        for await (const piece of answer.setEncoding("utf8")) text += piece;
        resolve({ status: answer.statusCode, headers: answer.headers, text });
      });
      sent.on("error", reject).end(form && String(new URLSearchParams(form)));
    });
  }

  async logIn() {
    const { text } = await this.ask("api/login", { password: this.password });
    this.token = /<token>(\w+)</.exec(text)?.[1] ?? "";
    expect(this.token, text).not.toBe("");
  }
}
