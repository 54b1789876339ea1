/** A press that comes sooner than this after the screen has changed was meant for what was there before. */
export const REACTION_MS = 500;
