#[path = "../../../../src/warp/transport/board.rs"]
mod board;
mod models;
#[path = "../../../../src/warp/transport/parker.rs"]
mod parker;
mod sync;
