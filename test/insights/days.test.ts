import { expect, it } from "vitest";
import { Calendar } from "../../src/core/days.ts";

it.each([
  ["Europe/Berlin", "2027-03-28T12:00Z", "2027-03-28", "2027-03-27T23:00Z", "2027-03-28T22:00Z"],
  ["Europe/Berlin", "2027-10-31T12:00Z", "2027-10-31", "2027-10-30T22:00Z", "2027-10-31T23:00Z"],
  ["Asia/Kathmandu", "2027-01-01T18:15Z", "2027-01-02", "2027-01-01T18:15Z", "2027-01-02T18:15Z"],
  ["Pacific/Kiritimati", "2027-01-01T09:59Z", "2027-01-01", "2026-12-31T10:00Z", "2027-01-01T10:00Z"],
  // This day had no midnight.
  ["America/Sao_Paulo", "2018-11-04T12:00Z", "2018-11-04", "2018-11-04T03:00Z", "2018-11-05T02:00Z"],
])("in %s, finds the day that holds %s", (zone, time, date, since, until) => {
  expect(new Calendar(zone).dayAt(Date.parse(time))).toEqual({
    date,
    since: Date.parse(since),
    until: Date.parse(until),
  });
});
