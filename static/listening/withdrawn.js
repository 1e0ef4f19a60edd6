// An unsent answer and its notes are erased with the rest.

import { discard } from "./draft.js";

discard();
