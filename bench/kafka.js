// A backlog of PostgreSQL changes into Kafka, beside Debezium's embedded engine with Kafka's own producer.
// `envelopes` has a schema in every message, as both do by default; `payloads` has none.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { startDebezium } from '../test/support/debezium.js';
import { startKafka } from '../test/support/kafka-server.js';
import { query, startPostgres } from '../test/support/postgres-server.js';
import { measureRedoline, withScratch } from './support/measure.js';
import { benchmarkOptions } from './support/options.js';
import { compare } from './support/report.js';

const { scale, runs, workloads, alone } = benchmarkOptions();
const TRANSACTIONS = Math.ceil(50_000 * scale);
const CHANGES = 10 * TRANSACTIONS;
const FULL_JVM = ['-Xmx2g', '-XX:+UseParallelGC'];
const TICKS_A_SECOND = Number(execFileSync('getconf', ['CLK_TCK']));

const TABLE = `create table orders (id bigint primary key, customer int not null, amount numeric(12,2), placed timestamp, note text)`;
const BACKLOG = `do $$ begin for n in 0..${TRANSACTIONS - 1} loop
  insert into orders select 8 * n + i, n % 977, n / 100.0, '2024-01-01'::timestamp + n * interval '1 s', md5(n || '.' || i)
    from generate_series(0, 7) i;
  update orders set amount = amount + 1 where id in (8 * n, 8 * n + 1);
  commit;
end loop; end $$`;

const [kafka, postgres] = await Promise.all([
  startKafka({}, FULL_JVM),
  startPostgres({ synchronous_commit: 'off', max_wal_size: '4GB' }),
]);

function debeziumSettings(prefix, schemas) {
  return {
    'topic.prefix': prefix,
    'slot.name': prefix,
    'snapshot.mode': 'no_data',
    'table.include.list': 'public.orders',
    'message.prefix.exclude.list': '.*',
    'extended.headers.enabled': false,
    'max.batch.size': 16_384,
    'max.queue.size': 65_536,
    'poll.interval.ms': 20,
    'converter.schemas.enable': schemas,
  };
}

function usageOf(pid) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13, 15).map(Number);
  const peakKiB = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1];
  return { cpuSeconds: (user + system) / TICKS_A_SECOND, peakBytes: peakKiB * 1024 };
}

/** Runs Debezium until `isDone`. Its clock starts when it has its slot: the start of Java does not count. */
async function runDebezium(setup, isDone) {
  const engine = startDebezium({ ...setup, broker: kafka.address, jvm: FULL_JVM });
  const slot = `select from pg_replication_slots where slot_name = '${setup.settings['slot.name']}' and active`;
  const waitFor = async (condition) => {
    while (!(await condition())) {
      if (engine.hasEnded) throw new Error(`Debezium stopped:\n${engine.log}`);
      await setTimeout(100);
    }
  };
  try {
    await waitFor(async () => (await query(setup.url, slot)).length > 0);
    const start = performance.now();
    await waitFor(isDone);
    return { seconds: (performance.now() - start) / 1000, ...usageOf(engine.pid) };
  } finally {
    await engine.stop();
  }
}

async function round(number, workload, directory) {
  const schemas = workload === 'envelopes';
  const [ourPrefix, theirPrefix] = ['ours', 'theirs'].map((side) => `${side}_${workload}_${number}`);
  const [ourTopic, theirTopic] = [ourPrefix, theirPrefix].map((prefix) => `${prefix}.public.orders`);
  const url = await postgres.createDatabase();
  await query(url, TABLE);
  await kafka.admin((admin) => admin.createTopics({ topics: [theirTopic], partitions: 1, replicas: 1 }));
  const to = kafka.url(`${ourPrefix}?schemas=${schemas}`);
  const run = ['run', '--from', url, '--to', to, '--name', ourPrefix, '--until-caught-up'];
  const debezium = { url, directory, settings: debeziumSettings(theirPrefix, schemas) };
  await measureRedoline(run, { cwd: directory });
  if (!alone) await runDebezium(debezium, () => true);
  await query(url, BACKLOG);
  await query(url, 'checkpoint');

  const ours = await measureRedoline(run, { cwd: directory });
  const isDone = async () => (await kafka.endOffset(theirTopic)) >= CHANGES;
  const theirs = alone ? undefined : await runDebezium(debezium, isDone);
  const our = await kafka.digestChanges(ourTopic);
  const their = alone ? our : await kafka.digestChanges(theirTopic);
  if (our !== their || !our.startsWith(`${CHANGES} `))
    throw new Error(`The topics differ: ${our} and ${their}.`);
  await query(url, 'select pg_drop_replication_slot(slot_name) from pg_replication_slots');
  return { ours, theirs };
}

try {
  for (const workload of workloads.length > 0 ? workloads : ['envelopes', 'payloads']) {
    const work = `PostgreSQL to Kafka, ${workload}`;
    await compare({ work, peer: 'Debezium', runs, scale, reach: 3, goal: 5 }, (number) =>
      withScratch((directory) => round(number, workload, directory)),
    );
  }
} finally {
  await Promise.all([kafka.stop(), postgres.stop()]);
}
