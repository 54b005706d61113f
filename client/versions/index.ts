export { WriteExpiredError } from "./draft";
export { type RecoveryResult, recoverObjects } from "./recover";
export { type SweepOptions, type SweepResult, sweep } from "./sweep";
