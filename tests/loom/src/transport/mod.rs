#[path = "../../../../src/warp/transport/parker.rs"]
mod parker;
#[path = "../../../../src/warp/transport/board.rs"]
mod board;
mod models;
mod sync;
