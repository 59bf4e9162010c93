#[path = "../../../../src/warp/transport/bell.rs"]
mod bell;
#[path = "../../../../src/warp/transport/board.rs"]
mod board;
mod models;
mod sync;
