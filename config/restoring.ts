import { restoreStamp } from "../model/restored-names";
import type { TableSpec } from "../model/spec";
import { type Intact, type Problem, problemIf } from "./problems";

/** What is wrong around `takesOverFrom`. */
export function takeOverProblems(table: Partial<TableSpec>, intact: Intact): Problem[] {
  const { takesOverFrom: old, tableName } = table;
  if (!old || !intact("takesOverFrom") || !intact("tableName")) return [];
  const at = ["takesOverFrom"];
  if (typeof tableName !== "string") {
    return [{ path: at, message: "needs the restored table's name beside it, as plain text. Give tableName." }];
  }
  return [
    ...problemIf(
      restoreStamp(tableName) === restoreStamp(old),
      at,
      `is "${old}", and tableName is not a restore of it. Give both as "tablekeeper restore" printed them.`,
    ),
    ...problemIf(table.adopt, ["adopt"], "cannot stand beside takesOverFrom, which brings the table in. Remove adopt."),
  ];
}
