/** Milliseconds since 1970: the time that a test has set, or else the system's. */
export const clock = (config) => config.now ?? Date.now();
