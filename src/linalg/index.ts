// The `linalg` namespace.
export {};
