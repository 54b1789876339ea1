import { findingLabel, type CalledFinding, type Patient } from '@hilum/core';

export function callLabel({ name, call }: CalledFinding): string {
  return findingLabel(name) + (call === 'uncertain' ? '?' : '');
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString()} ${count === 1 ? one : many}`;
}

/** PS3.5 6.2.1: alphabetic, ideographic and phonetic groups, each Family^Given^Middle^Prefix^Suffix. */
export function personName(name = ''): string {
  const group = name.split('=').find((candidate) => /[^^\s]/.test(candidate)) ?? '';
  const [family, given, middle, , suffix] = group.split('^').map((part) => part.trim());
  return [family, [given, middle, suffix].filter(Boolean).join(' ')].filter(Boolean).join(', ');
}

/** PS3.5 6.2, DA and TM. They are the site's own time, so they are held and shown as UTC, which shifts nothing. */
function dateOf(date = '', time = ''): Date | undefined {
  const [hours = '00', minutes = '00'] = /^(\d\d):?(\d\d)?/.exec(time)?.slice(1) ?? [];
  const day = date.replace(/^(\d{4})\.?(\d\d)\.?(\d\d)$/, '$1-$2-$3');
  const parsed = new Date(`${day}T${hours}:${minutes}Z`);
  return day === date || Number.isNaN(parsed.getTime()) ? undefined : parsed;
}

const CLOCK = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const;
const CALENDAR = { day: 'numeric', month: 'short', year: 'numeric' } as const;
const DAY = new Intl.DateTimeFormat(undefined, { ...CALENDAR, timeZone: 'UTC' });
const DAY_AND_TIME = new Intl.DateTimeFormat(undefined, { ...CALENDAR, ...CLOCK, timeZone: 'UTC' });
const MOMENT = new Intl.DateTimeFormat(undefined, { day: 'numeric', month: 'short', ...CLOCK });

export function dicomDate(date?: string, time?: string): string {
  const timed = time && /^\d\d/.test(time) ? dateOf(date, time) : undefined;
  if (timed) return DAY_AND_TIME.format(timed);
  const day = dateOf(date);
  return day ? DAY.format(day) : '';
}

export function moment(iso: string): string {
  return MOMENT.format(new Date(iso));
}

export function ageOf({ age = '', birthDate = '' }: Patient, studyDate = ''): string {
  const stated = /^(\d{1,3})([DWMY])$/.exec(age);
  if (stated) return `${Number(stated[1])} ${stated[2] === 'M' ? 'mo' : stated[2]!.toLowerCase()}`;
  const years = Math.floor((Number(studyDate) - Number(birthDate)) / 10_000);
  return dateOf(birthDate) && dateOf(studyDate) && years >= 0 ? `${years} y` : '';
}

export function waitingTime(milliseconds: number): string {
  const minutes = Math.floor(milliseconds / 60_000);
  if (minutes < 1) return '<1 min';
  if (minutes < 60) return `${minutes} min`;
  const hours = Math.floor(minutes / 60);
  return hours < 24 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

const RATE = new Intl.NumberFormat(undefined, { style: 'percent', maximumFractionDigits: 1 });

/** A share that was counted, and so may well be 0% or 100%. */
export function rate(share: number): string {
  return RATE.format(share);
}
