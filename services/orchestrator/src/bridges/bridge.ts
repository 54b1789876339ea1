export interface Arrivals {
  /** New studies, and those that have gained an image. */
  studyUids: string[];
  /** To be stored once the studies are, and given to the next poll. */
  cursor: string;
  /** There is more to read at once. */
  more: boolean;
}

/** Finds what has reached the archive since a cursor. With none it starts from now: older studies are the back-fill's. */
export interface Bridge {
  name: string;
  intervalMs: number;
  poll: (cursor: string | undefined) => Promise<Arrivals>;
}
