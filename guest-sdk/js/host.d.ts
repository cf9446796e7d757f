// The host's functions, as componentize-js binds those of wit/extension.wit.

declare module "jobweir:extension/types@1.1.0" {
  export type Value =
    | { tag: "flag"; val: boolean }
    | { tag: "number"; val: bigint }
    | { tag: "text"; val: string };
  export type Leaf = { path: string[]; text: string };
  export type Declaration = { name: string; description: string; reads: string[]; writes: string[] };
  export type Changes = { edits: { field: string; value: Value | undefined }[]; warnings: string[] };
}

declare module "jobweir:extension/job@1.1.0" {
  export function get(field: string): import("jobweir:extension/types@1.1.0").Value | undefined;
  export function isSpecified(field: string): boolean;
}

declare module "jobweir:extension/site@1.1.0" {
  export function settings(path: string[]): import("jobweir:extension/types@1.1.0").Leaf[];
  export function listFiles(): string[];
  export function readFile(path: string): Uint8Array | undefined;
  export function lookUp(file: string, path: string[]): import("jobweir:extension/types@1.1.0").Leaf[];
}

declare module "jobweir:extension/cluster@1.1.0" {
  export function facts(path: string[]): import("jobweir:extension/types@1.1.0").Leaf[];
}

declare module "jobweir:extension/inherited@1.1.0" {
  export function matches(): boolean;
  export function validate(): boolean;
  export function apply(): import("jobweir:extension/types@1.1.0").Changes;
}

declare module "jobweir:extension/report@1.1.0" {
  export function log(line: string): void;
  export function fail(message: string): void;
}
