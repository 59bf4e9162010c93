//! A cellular telephone network, after Carothers, Fujimoto, Lin and England, "Distributed simulation of large-scale PCS
//! networks". It shows the cancelling of events.
//!
//!     cargo run --release --example cellular -- --threads 2 --output blocked.txt
//!
//! Calls arrive at the cells of a torus, last a mean time of 1, and wander. A call that finds the next cell full stays with
//! its old one. The network is then reversible, and the share of new calls that are blocked is Erlang's B formula.

mod ways;

use serde::{Deserialize, Serialize};
use warpball::warp::{Context, Model, Ticket};
use ways::Dice;

#[derive(Debug)]
struct Network {
    side: u32,
    channels: u32,
    /// The rate of new calls in a cell.
    load: f64,
    /// The rate at which a caller crosses into another cell.
    mobility: f64,
    /// Calls count from this time.
    warmup: f64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Cell {
    dice: Dice,
    busy: u32,
    offered: u64,
    blocked: u64,
}

#[derive(Clone, Serialize, Deserialize)]
enum Event {
    Call,
    /// A channel is free again.
    Release,
    /// The caller asks a neighbour to take over the call, which `end` is to end in the cell `from`.
    Handoff {
        from: u32,
        end: Ticket,
    },
}

impl Network {
    /// Schedules the next crossing of a call that is in the cell `from`, unless it ends first.
    fn wander(&self, from: u32, end: Ticket, dice: &mut Dice, context: &mut Context<Event>) {
        let (side, delay) = (self.side, dice.wait(self.mobility));
        let [right, up] = [[1, 0], [side - 1, 0], [0, 1], [0, side - 1]][dice.below(4) as usize];
        if context.now() + delay < end.time() {
            context.send((from + right) % side + (from / side + up) % side * side, delay, Event::Handoff { from, end });
        }
    }

    fn connect(&self, cell: &mut Cell, duration: f64, context: &mut Context<Event>) {
        cell.busy += 1;
        let end = context.schedule(context.id(), duration, Event::Release);
        self.wander(context.id(), end, &mut cell.dice, context);
    }
}

impl Model for Network {
    type State = Cell;
    type Event = Event;

    fn entities(&self) -> u32 {
        self.side * self.side
    }

    fn start(&self, context: &mut Context<Event>) -> Cell {
        let mut dice = Dice::new(context.id());
        context.send(context.id(), dice.wait(self.load), Event::Call);
        Cell { dice, busy: 0, offered: 0, blocked: 0 }
    }

    fn handle(&self, cell: &mut Cell, event: &Event, context: &mut Context<Event>) {
        let (is_full, now, id) = (cell.busy >= self.channels, context.now(), context.id());
        match *event {
            Event::Call => {
                context.send(id, cell.dice.wait(self.load), Event::Call);
                cell.offered += u64::from(now >= self.warmup);
                cell.blocked += u64::from(now >= self.warmup && is_full);
                if is_full {
                    context.print(format_args!("{now} blocked in cell {id}"));
                } else {
                    let duration = cell.dice.wait(1.0);
                    self.connect(cell, duration, context);
                }
            }
            // A state that is about to be undone may have no call to release.
            Event::Release => cell.busy = cell.busy.saturating_sub(1),
            Event::Handoff { from, end } if is_full => self.wander(from, end, &mut cell.dice, context),
            Event::Handoff { from, end } => {
                if context.cancel(end) {
                    context.send(from, 0.0, Event::Release);
                    self.connect(cell, end.time() - now, context);
                }
            }
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let network = Network { side: 16, channels: 10, load: 8.0, mobility: 0.5, warmup: 5.0 };
    let Some(cells) = ways::run(&network, 100.0)? else { return Ok(()) };
    let [blocked, offered] = cells.iter().fold([0, 0], |sums, cell| [sums[0] + cell.blocked, sums[1] + cell.offered]);
    let erlang = (1..=network.channels).fold(1.0, |b, count| network.load * b / (f64::from(count) + network.load * b));
    let share = blocked as f64 / offered as f64;
    println!("blocked {share:.4}; Erlang's formula gives {erlang:.4}");
    // Blocked calls come in bursts, so the error is about twice that of as many independent ones. This is four such errors.
    if (share - erlang).abs() < 8.0 * (erlang / offered as f64).sqrt() {
        Ok(())
    } else {
        Err("that is too far apart".into())
    }
}
