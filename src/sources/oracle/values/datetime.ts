import type { RecordWriter } from '../../../model/record-writer.js';
import { addMinutes, daysInMonth, type CalendarTime } from '../../../drivers/oracle/calendar.js';
import { closeValue, MINUS, openValue, POINT, putPair, ZERO } from './in-place.js';
import type { TimeZone } from './time-zone.js';

const MAX_TEXT_BYTES = '4712-12-31 23:59:59.123456789+05:30 BC'.length;
const [SPACE, COLON, PLUS, LETTER_B, LETTER_C] = [0x20, 0x3a, 0x2b, 0x42, 0x43];
const REGION_FLAG = 0x80;

export interface Timestamp extends CalendarTime {
  nanosecond: number;
}

/** The value being decoded; one object serves them all. */
const time: Timestamp = { year: 0, month: 0, day: 0, hour: 0, minute: 0, second: 0, nanosecond: 0 };

export function isValidTimestamp({ year, month, day, hour, minute, second, nanosecond }: Timestamp): boolean {
  const validDay = year >= -4712 && year <= 9999 && year !== 0 && day >= 1 && day <= daysInMonth(year, month);
  const validTime = hour >= 0 && hour < 24 && minute >= 0 && minute < 60 && second >= 0 && second < 60;
  return validDay && validTime && nanosecond < 1e9;
}

function read(bytes: Buffer, start: number, length: number): boolean {
  if (length !== 7 && length !== 11) return false;
  time.year = (bytes[start]! - 100) * 100 + bytes[start + 1]! - 100;
  time.month = bytes[start + 2]!;
  time.day = bytes[start + 3]!;
  time.hour = bytes[start + 4]! - 1;
  time.minute = bytes[start + 5]! - 1;
  time.second = bytes[start + 6]! - 1;
  time.nanosecond = length === 11 ? bytes.readUInt32BE(start + 7) : 0;
  return isValidTimestamp(time);
}

function putFraction(buffer: Buffer, at: number, nanosecond: number): number {
  buffer[at++] = POINT;
  for (let unit = 1e8; nanosecond > 0; unit /= 10) {
    const digit = (nanosecond / unit) | 0;
    buffer[at++] = ZERO + digit;
    nanosecond -= digit * unit;
  }
  return at;
}

function putOffset({ buffer, words }: RecordWriter, at: number, offsetMinutes: number): number {
  const minutes = Math.abs(offsetMinutes);
  buffer[at++] = offsetMinutes < 0 ? MINUS : PLUS;
  at = putPair(words, at, (minutes / 60) | 0);
  if (minutes % 60 === 0) return at;
  buffer[at++] = COLON;
  return putPair(words, at, minutes % 60);
}

/** Writes a wall-clock time as canonical text, with its offset if it has one. */
export function writeTimestampFields(out: RecordWriter, value: Timestamp, offsetMinutes?: number): void {
  let at = openValue(out, MAX_TEXT_BYTES);
  const { buffer, words } = out;
  const year = Math.abs(value.year);
  if (year > 9999) buffer[at++] = ZERO + 1;
  at = putPair(words, at, ((year / 100) | 0) % 100);
  at = putPair(words, at, year % 100);
  buffer[at++] = MINUS;
  at = putPair(words, at, value.month);
  buffer[at++] = MINUS;
  at = putPair(words, at, value.day);
  buffer[at++] = SPACE;
  at = putPair(words, at, value.hour);
  buffer[at++] = COLON;
  at = putPair(words, at, value.minute);
  buffer[at++] = COLON;
  at = putPair(words, at, value.second);
  if (value.nanosecond > 0) at = putFraction(buffer, at, value.nanosecond);
  if (offsetMinutes !== undefined) at = putOffset(out, at, offsetMinutes);
  if (value.year < 0) {
    buffer[at++] = SPACE;
    buffer[at++] = LETTER_B;
    buffer[at++] = LETTER_C;
  }
  closeValue(out, at);
}

/** DATE and TIMESTAMP. */
export function writeTimestamp(out: RecordWriter, bytes: Buffer, start: number, end: number): boolean {
  if (!read(bytes, start, end - start)) return false;
  writeTimestampFields(out, time);
  return true;
}

/** A value with an offset keeps it. One with a region is given in UTC: only the server can name the region. */
export function writeZonedTimestamp(out: RecordWriter, bytes: Buffer, start: number, end: number): boolean {
  if (!read(bytes, start, end - start - 2)) return false;
  const hours = bytes[end - 2]!;
  const minutes = bytes[end - 1]!;
  const offset = hours & REGION_FLAG ? 0 : (hours - 20) * 60 + minutes - 60;
  if (Math.abs(offset) >= 16 * 60) return false;
  addMinutes(time, offset);
  writeTimestampFields(out, time, offset);
  return true;
}

/** WITH LOCAL TIME ZONE is stored as a time in the database's zone, and given in UTC. */
export function writeLocalTimestamp(
  out: RecordWriter,
  bytes: Buffer,
  start: number,
  end: number,
  zone: TimeZone,
): boolean {
  if (!read(bytes, start, end - start)) return false;
  addMinutes(time, -zone.offsetMinutes(time));
  writeTimestampFields(out, time, 0);
  return true;
}
