import type { PublishInput } from "@aws-sdk/client-sns";
import type { RemediationSettings } from "../../model/lambda-settings";
import type { PagerMessage } from "../../remediation/act/envelope";
import type { Happening } from "../recording";
import { awsError } from "./service";

/** A Keeper's topics have the same names in every region. */
const nameOf = (arn = ""): string | undefined => arn.split(":").at(-1);

/** Notes what reaches people. Whatever goes to a route reaches the Keeper's own topic, so only that one counts. */
export class SnsService {
  constructor(
    private readonly topics: RemediationSettings["topics"],
    private readonly note: (message: Happening) => void,
    private readonly now: () => number,
  ) {}

  Publish({ TopicArn, Subject = "", Message = "" }: PublishInput): object {
    const { default: body, https } = JSON.parse(Message) as { default?: string; https: string };
    if (!/^[ -~]{0,99}$/.test(Subject) || !body) {
      throw awsError("InvalidParameterException", "A subject is under 100 ASCII characters, and a message not empty");
    }
    const { NewStateReason, NewStateValue }: PagerMessage = JSON.parse(https);
    this.deliver(TopicArn, NewStateReason, body, NewStateValue === "OK");
    return { MessageId: `message-${this.now()}` };
  }

  deliver(topicArn: string | undefined, text: string, body: string, isRecovery = false): void {
    const route = (["page", "ticket"] as const).find((one) => nameOf(this.topics[one][0]) === nameOf(topicArn));
    if (route) this.note({ type: isRecovery ? "recovery" : route, atMs: this.now(), text, body });
  }
}
