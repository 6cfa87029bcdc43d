//! The smallest `tracing` subscriber that will do: the stock ones take longer to set up than a
//! whole decision does.

use std::io::Write;
use std::sync::Mutex;
use tracing::field::{Field, Visit};
use tracing::{Event, Metadata, Subscriber, span};
use tracing_appender::rolling::RollingFileAppender;

pub fn with((appender, file): (RollingFileAppender, String), log: impl FnOnce()) {
    tracing::subscriber::with_default(Lines { appender: Mutex::new(appender), file }, log);
}

/// Appends each event's text with one write, so that lines from several processes never mix.
struct Lines {
    appender: Mutex<RollingFileAppender>,
    file: String,
}

impl Subscriber for Lines {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.is_event()
    }

    fn event(&self, event: &Event) {
        event.record(&mut &*self);
    }

    fn new_span(&self, _: &span::Attributes) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

impl Visit for &Lines {
    fn record_str(&mut self, _: &Field, line: &str) {
        if let Ok(mut appender) = self.appender.lock()
            && appender.write_all(line.as_bytes()).is_err()
        {
            let _ = super::files::drop_torn_line(&self.file);
        }
    }

    fn record_debug(&mut self, _: &Field, _: &dyn std::fmt::Debug) {}
}
