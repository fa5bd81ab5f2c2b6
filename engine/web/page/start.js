// Loads the page's code, and says so if that fails.

import { show } from "./dom.js";

import("./main.js").catch((error) => {
  show("notice-text", `The client did not load, and \`just page\` builds it anew: ${error}`);
  throw error;
});
