/** Something that the user can have a host do. It is never sent before its cost has been shown. */
export interface Order {
  /** On the button: "Suspend". */
  verb: string;
  /** "the task frame-17 on attic". */
  subject: string;
  /** What it will do and cost, in whole sentences. */
  cost(): Promise<string[]>;
  /** `duration` is in seconds. Returns what the user still has to know, if anything. */
  send(duration?: number): Promise<string[]>;
  /** Whether it can be given for a time. */
  timed?: boolean;
  /** Whether it throws work away for good. */
  final?: boolean;
  /** A gentler way to the same end. */
  instead?: Order;
}
