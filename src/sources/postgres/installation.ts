// The names of what one pipeline creates on its source.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import type { AdapterContext } from '../../platform/adapter-context.js';
import { makeLastingDirectory, readStoredJson, writeStoredJson } from '../../platform/stored-json.js';

const FORMAT = { name: 'postgres-installation', version: 1 };

/** Matches `Installation.name` of any pipeline. */
export const INSTALLATION_PATTERN = 'redoline_[a-z0-9_]+_[0-9a-f]{8}';

export interface Installation {
  /**
   * Of the slot, of the schema that holds the trigger function, and of the publication of all changes. Slot
   * names are cluster-wide and pipeline names are not, so it ends in a random part.
   */
  readonly name: string;
  /** Of our messages in the log. Any user can write messages, but only replication users can read this. */
  readonly messagePrefix: string;
  /** The identity of the database that it was last registered in. */
  readonly database?: string;
}

/** For tables with no replica identity, where publishing updates would make the application's fail. */
export function insertsPublication({ name }: Installation): string {
  return `${name}_inserts`;
}

export function installationPath({ directory }: AdapterContext): string {
  return join(directory, 'postgres-installation.json');
}

export function readInstallation(context: AdapterContext): Installation | undefined {
  return readStoredJson<Installation>(context.files, installationPath(context), FORMAT);
}

export function inventInstallation(pipeline: string): Installation {
  return {
    name: `redoline_${pipeline}_${randomBytes(4).toString('hex')}`,
    messagePrefix: `redoline ${randomBytes(12).toString('hex')}`,
  };
}

/** The names reach the disk before anything is created under them, so that a kill orphans nothing. */
export async function ensureInstallation(context: AdapterContext, database: string): Promise<Installation> {
  const stored = readInstallation(context);
  if (stored?.database === database) return stored;
  const installation = { ...(stored ?? inventInstallation(context.pipeline)), database };
  await makeLastingDirectory(context.files, context.directory);
  await writeStoredJson(context.files, installationPath(context), FORMAT, installation);
  return installation;
}
