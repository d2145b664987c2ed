// This page answered a posted form, which Back could only offer to send again. Replacing its entry
// in the history makes that a plain visit, so Back shows the hand with its cards hidden.
history.replaceState(null, "", location.href);
