//! The log is kept in UTC, and read in local time.

use once_cell::sync::Lazy;
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use tz::TimeZone;

const DAY: i64 = 24 * 3600;
/// The last second of the year 9999, after which no time can be written.
const LATEST: i64 = 253_402_300_799;
/// From the weekday of 1 January 1970.
const WEEKDAYS: [&str; 7] = ["Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"];
const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// A moment as the clock on the wall showed it.
#[derive(Clone, Copy)]
pub struct LocalTime {
    seconds: i64,
    /// Seconds east of UTC.
    offset: i64,
}

/// A local day, counted from 1 January 1970.
#[derive(Clone, Copy, Default)]
pub struct Day(pub i64);

impl LocalTime {
    pub fn at(time: SystemTime) -> Self {
        let offset = utc_offset(seconds_of(time));
        Self { seconds: seconds_of(time) + offset, offset }
    }

    /// Of a time as the log has it.
    pub fn parse(logged: &str) -> Option<Self> {
        humantime::parse_rfc3339(logged).ok().map(Self::at)
    }

    pub fn day(self) -> Day {
        Day(self.seconds.div_euclid(DAY))
    }

    /// As `09:30:00`.
    pub fn of_day(self) -> String {
        digits(self.seconds).split_off("YYYY-MM-DDT".len())
    }

    /// As `2030-01-31T09:30:00+09:00`.
    pub fn rfc3339(self) -> String {
        let (sign, minutes) = (if self.offset < 0 { '-' } else { '+' }, self.offset.abs() / 60);
        let zone = format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60);
        digits(self.seconds) + if minutes == 0 { "Z" } else { &zone }
    }
}

impl Day {
    pub fn today() -> Self {
        LocalTime::at(SystemTime::now()).day()
    }

    pub fn start(self) -> SystemTime {
        when_the_clock_shows(self.0 * DAY)
    }

    pub fn weekday(self) -> &'static str {
        WEEKDAYS[self.0.rem_euclid(7) as usize]
    }

    /// As `4 Jan`.
    pub fn date(self) -> String {
        let digits = digits(self.0 * DAY);
        let number = |at: usize| digits[at..at + 2].parse().unwrap_or(1);
        let (month, day): (usize, usize) = (number("YYYY-".len()), number("YYYY-MM-".len()));
        format!("{day} {}", MONTHS[month - 1])
    }
}

pub fn parse_since(text: &str) -> anyhow::Result<SystemTime> {
    if let Ok(age) = humantime::parse_duration(text) {
        return Ok(SystemTime::now().checked_sub(age).unwrap_or(UNIX_EPOCH).max(UNIX_EPOCH));
    }
    let time = humantime::parse_rfc3339_weak(text)
        .or_else(|_| humantime::parse_rfc3339_weak(&format!("{text}T00:00:00")))
        .map_err(|_| {
            anyhow::anyhow!("\n  write an age such as 2h or 7d, or a day such as 2030-01-31")
        })?;
    let is_utc = text.ends_with('Z') || text.ends_with("+00:00");
    Ok(if is_utc { time } else { when_the_clock_shows(seconds_of(time)) })
}

/// The offset may have changed between the first guess and the time itself.
fn when_the_clock_shows(seconds: i64) -> SystemTime {
    time_of(seconds - utc_offset(seconds - utc_offset(seconds)))
}

fn seconds_of(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs() as i64)
}

fn time_of(seconds: i64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(seconds.clamp(0, LATEST) as u64)
}

/// As `2030-01-31T09:30:00`.
fn digits(seconds: i64) -> String {
    format!("{:.19}", crate::store::log::timestamp(time_of(seconds)))
}

/// How many seconds the local time was ahead of UTC, this many seconds after 1970.
fn utc_offset(seconds: i64) -> i64 {
    static ZONE: Lazy<Option<TimeZone>> = Lazy::new(|| {
        std::env::var("TZ")
            .map_or_else(|_| TimeZone::local(), |it| TimeZone::from_posix_tz(&it))
            .ok()
    });
    let local = ZONE.as_ref().and_then(|zone| zone.find_local_time_type(seconds).ok());
    local.map_or(0, |local| local.ut_offset().into())
}
