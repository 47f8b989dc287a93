/** The 97.5th percentile of the standard normal distribution. */
const z95 = 1.959963984540054;

/**
 * A 95% interval for the change in a share, when the same `rows` are measured twice and `gained` and `lost` of them
 * change sides. It is Bonett and Price's adjusted Wald interval, which adds one row to each of those counts, and so does
 * not shrink to a point when no row changes.
 */
export function pairedInterval(gained: number, lost: number, rows: number): [low: number, high: number] {
  const [up, down] = [gained, lost].map((count) => (count + 1) / (rows + 2));
  const halfWidth = z95 * Math.sqrt((up + down - (up - down) ** 2) / (rows + 2));
  return [Math.max(-1, up - down - halfWidth), Math.min(1, up - down + halfWidth)];
}
