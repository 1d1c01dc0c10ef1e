export const isOpen = (run) => run.state === "running" || run.state === "paused";
export const awaitsReview = (run) => isOpen(run) && run.phase === "awaiting approval";

/** The word on a run's badge. */
export function stateLabel(run) {
  if (awaitsReview(run)) return "needs review";
  const fallsShort = run.state === "finished" && run.report_status && run.report_status !== "complete";
  return fallsShort ? run.report_status.replace("_", " ") : run.state;
}
