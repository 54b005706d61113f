import type { AttributeValue } from "@aws-sdk/client-dynamodb";
import type { RawItem } from "./decode";

/** Hands out the placeholders of one request, so that no name or value of the user's is ever part of an expression. */
export class Placeholders {
  private readonly names = new Map<string, string>();
  private readonly values: [string, AttributeValue][] = [];

  name(attribute: string): string {
    const placeholder = this.names.get(attribute) ?? `#n${this.names.size}`;
    this.names.set(attribute, placeholder);
    return placeholder;
  }

  value(value: AttributeValue): string {
    const placeholder = `:v${this.values.length}`;
    this.values.push([placeholder, value]);
    return placeholder;
  }

  projection(attributes: Iterable<string>): string {
    return Array.from(new Set(attributes), (attribute) => this.name(attribute)).join(", ");
  }

  /** To spread into the request after its expressions. DynamoDB refuses an empty map of either kind. */
  attributes(): { ExpressionAttributeNames?: Record<string, string>; ExpressionAttributeValues?: RawItem } {
    const names = Array.from(this.names, ([attribute, placeholder]) => [placeholder, attribute]);
    return {
      ...(names.length > 0 && { ExpressionAttributeNames: Object.fromEntries(names) }),
      ...(this.values.length > 0 && { ExpressionAttributeValues: Object.fromEntries(this.values) }),
    };
  }
}
