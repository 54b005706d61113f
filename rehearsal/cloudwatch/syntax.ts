import jsep from "jsep";

export type Syntax = jsep.CoreExpression;

jsep.addBinaryOp("OR", 1);
jsep.addBinaryOp("AND", 2);
jsep.addBinaryOp("^", 11, true);
jsep.addUnaryOp("NOT");

/** Parses metric math or a composite alarm's rule. */
export function parseSyntax(text: string): Syntax {
  return jsep(text) as Syntax;
}
