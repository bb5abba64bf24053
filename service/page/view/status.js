// Renders the status messages, which are fixed to the viewport: the task, retries and errors.

import { getRetriedError } from "../server/request.js";
import { session } from "../state/session.js";
import { renderInto, setVisible } from "./dom.js";
import { createProgress } from "./progress.js";

export function renderStatus() {
  const { task, notice } = session;
  const error = getRetriedError();
  setVisible("waiting", task);
  renderInto("waiting-text", task?.label, createProgress(task?.progress));
  setVisible("retrying", error);
  const cause = error?.code === "unreachable" ? "No connection" : "The server is busy";
  renderInto("retrying-text", error && `${cause}. Trying again…`);
  setVisible("notice", notice);
  renderInto("notice-text", notice);
}
