// Browser APIs that TypeScript's own definitions lack.

interface IDBObjectStore {
  getAllRecords?(options: { query: IDBKeyRange | null; count: number }): IDBRequest<Row[]>;
}

interface ServiceWorkerRegistration {
  readonly sync: { getTags(): Promise<string[]> };
}
