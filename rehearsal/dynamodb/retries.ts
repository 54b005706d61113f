/**
 * How many tries are throttled when only `served` of `offered` requests get through. Every try is refused with
 * the same chance q, and a request fails once all its tries are, so q ** attempts is the share that fails.
 */
export function throttledTries(offered: number, served: number, attempts: number): number {
  if (served >= offered) return 0;
  const refused = (1 - served / offered) ** (1 / attempts);
  let tries = 0;
  for (let attempt = 1; attempt <= attempts; attempt++) tries += offered * refused ** attempt;
  return tries;
}
