// Runs when the package is installed, and compiles only if no prebuilt addon works here. It never fails.
import { existsSync } from "node:fs";
import { buildAddon, explainFallback, loads, prebuiltAddon } from "./addon.mjs";

// In a checkout, npm runs prepare.mjs next.
const isCheckout = existsSync("src");

if (!isCheckout && !loads(prebuiltAddon) && !buildAddon()) explainFallback();
