// A project's server and an account manager's, on loopback. Each says only what a test needs.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Desk } from "./desk";

export const account = { email: "ada@example.org", password: "open sesame" };

const md5 = (text: string) => createHash("md5").update(text).digest("hex");
const passwordHash = md5(account.password + account.email);
const wrongPassword = "<error_num>-206</error_num>\n<error_msg>Invalid password</error_msg>";
const wrongKey = `<scheduler_reply>
  <message priority="high">Invalid or missing account key</message>
</scheduler_reply>`;

/** In BOINC's form. No signature is ever checked against it. */
const signingKey = `1024\n${`${"c".repeat(64)}\n`.repeat(4)}${`${"0".repeat(64)}\n`.repeat(3)}${"10001".padStart(64, "0")}\n.\n`;

export class Project {
  url = "";
  name = "Orbits@Home";
  credit = 1200;
  /** Goes into the next reply. */
  toSay = "";
  requests: string[] = [];

  static async start(desk: Desk): Promise<Project> {
    const project = new Project();
    const server = createServer(async (request, response) => {
      let body = "";
      for await (const piece of request) body += piece;
      const { pathname, search } = new URL(request.url ?? "", project.url);
      project.requests.push(pathname);
      const page = project.answer(pathname, search + body);
      response.writeHead(page === undefined ? 503 : 200, {
        "Content-Type": "text/html",
        Connection: "close",
      });
      response.end(page);
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    desk.atEnd(() => server.close());
    project.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
    return project;
  }

  get managerUrl(): string {
    return `${this.url}manager/`;
  }

  timesAsked(path: string): number {
    return this.requests.filter((one) => one === path).length;
  }

  /** For `toSay`: a task whose program the server never has. */
  stuckTask(): string {
    const version = "<version_num>100</version_num>";
    return `<app><name>orbit</name></app>
      <file_info><name>orbit_100</name><url>${this.url}orbit_100</url><nbytes>2048</nbytes>
        <md5_cksum>${md5("")}</md5_cksum><executable/></file_info>
      <app_version><app_name>orbit</app_name>${version}
        <file_ref><file_name>orbit_100</file_name><main_program/></file_ref></app_version>
      <workunit><name>comet</name><app_name>orbit</app_name><rsc_fpops_est>1e9</rsc_fpops_est>
        <rsc_fpops_bound>1e15</rsc_fpops_bound></workunit>
      <result><name>comet_0</name><wu_name>comet</wu_name>${version}
        <report_deadline>${Math.round(Date.now() / 1000) + 86400}</report_deadline></result>`;
  }

  private answer(path: string, given: string): string | undefined {
    const known = given.includes(passwordHash);
    switch (path) {
      case "/":
        return `<scheduler>${this.url}scheduler</scheduler>`;
      case "/get_project_config.php":
        return `<project_config>\n<name>${this.name}</name>\n</project_config>`;
      case "/lookup_account.php":
        return known
          ? "<account_out><authenticator>key</authenticator></account_out>"
          : `<error>${wrongPassword}</error>`;
      case "/scheduler":
        return given.includes("<authenticator>key<") ? this.schedule() : wrongKey;
      case "/manager/get_project_config.php":
        return "<project_config>\n<name>Steward</name>\n<account_manager/>\n</project_config>";
      case "/manager/rpc.php": {
        const welcome = `<name>Steward</name>\n<signing_key>\n${signingKey}</signing_key>`;
        return `<acct_mgr_reply>\n${known ? welcome : wrongPassword}\n</acct_mgr_reply>`;
      }
    }
  }

  private schedule(): string {
    const said = this.toSay;
    this.toSay = "";
    return `<scheduler_reply>
      <scheduler_version>803</scheduler_version><project_name>${this.name}</project_name>
      <hostid>1</hostid><userid>1</userid><user_name>Ada</user_name><request_delay>3600</request_delay>
      <user_total_credit>${2 * this.credit}</user_total_credit><host_total_credit>${this.credit}</host_total_credit>
      ${said}
    </scheduler_reply>`;
  }
}
