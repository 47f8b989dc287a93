import { fileURLToPath } from "node:url";

/** The absolute path of a file that ships in the package. */
export function packageFile(relativePath: string): string {
  return fileURLToPath(new URL(`../../${relativePath}`, import.meta.url));
}
