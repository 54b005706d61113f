import { test } from "vitest";
import { continueWatching } from "../../../examples/continue-watching/service";
import { checkService } from "./scenario";

test("the example service saves, counts, lists, pages, finishes, reads its stream and erases", () =>
  checkService(continueWatching));
