//! A profile as tables, for the user's own tools.

use crate::measure::Table;
use crate::warp::Profile;

/// The stems of their files' names.
pub(crate) const PROFILE_TABLES: [&str; 3] = ["sectors", "workers", "cascades"];

fn table(name: &'static str, columns: &str, rows: impl Iterator<Item = Vec<f64>>) -> Table {
    let mut table = Table::new(name, &columns.split_whitespace().collect::<Vec<_>>());
    rows.for_each(|row| table.push(row));
    table
}

pub(crate) fn profile_tables(profile: &Profile) -> [Table; 3] {
    let sectors = profile.per_sector.iter().enumerate().map(|(id, sector)| {
        let (it, place) = (&sector.activity, profile.grid.map(|[x, y, _]| [id % x, id / x % y, id / (x * y)]));
        let counts = [
            it.processed,
            it.committed,
            it.rolled_back,
            it.steps,
            it.duplicated_steps,
            it.messages,
            it.stragglers,
            it.anti_messages,
            it.primary_rollbacks,
            it.secondary_rollbacks,
            it.states_saved,
            it.states_undone,
        ];
        let place = place.map_or([f64::NAN; 3], |place| place.map(|index| index as f64));
        [&[id as f64, sector.worker as f64][..], &place, &counts.map(|count| count as f64)].concat()
    });
    let samples = profile.workers.iter().enumerate().flat_map(|(id, worker)| {
        worker.samples.iter().map(move |it| {
            let counts = [it.processed as f64, it.rolled_back as f64, it.history_bytes as f64];
            let window = if it.window.is_finite() { it.window } else { f64::NAN };
            [&[id as f64, it.seconds, it.gvt, it.clock, window][..], &counts].concat()
        })
    });
    let cascades = profile.cascades.iter().map(|it| {
        let counts = [it.states_undone, it.rollbacks, it.anti_messages, it.sectors.into()].map(|count| count as f64);
        [&[it.time, it.sender.into(), it.sector.into()][..], &it.place.unwrap_or([f64::NAN; 3]), &counts].concat()
    });
    let of_sectors = "sector worker column row layer processed committed rolled_back steps duplicated_steps messages \
                      stragglers anti_messages primary_rollbacks secondary_rollbacks states_saved states_undone";
    [
        table(PROFILE_TABLES[0], of_sectors, sectors),
        table(PROFILE_TABLES[1], "worker seconds gvt clock window processed rolled_back history_bytes", samples),
        table(PROFILE_TABLES[2], "time sender sector x y z states_undone rollbacks anti_messages sectors", cascades),
    ]
}
