// A chunk that the late-data corner loads only when it needs it.
export const estimate = (left) => (left ? "Ships tomorrow" : "Ships in two weeks");
