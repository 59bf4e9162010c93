//! The lines of a mesh file, as walls for disks.

use super::*;
use crate::binary::Folder;
use warpball::scenario::Obstacle;

fn among(folder: &Folder, drawing: &str, keys: &str) -> Scenario {
    folder.write("drawing", drawing.replace(';', "\n"));
    let mut scenario = scenario(keys);
    scenario.obstacle = vec![Obstacle::from_file(folder.path("drawing"))];
    scenario
}

#[test]
fn a_disk_bounces_off_the_side_and_the_end_of_a_line() {
    let folder = Folder::new();
    let vtk = "# vtk DataFile Version 3.0;wall;ASCII;DATASET POLYDATA;POINTS 2 float;6 3 0 6 7 0;LINES 1 3;2 0 1";
    let with_face = "v 6 3 0;v 6 7 0;v 1 1 0;v 2 1 0;v 1 2 0;f 3 4 5;l 1 2";
    for drawing in ["v 6 3 0;v 6 7 0;l 1 2", "l 1/1 2/2 3/1;v 6 3 2;v 6 4 2;v 6 7 2", with_face, vtk] {
        // Passing 0.4 from the end, it is struck along (-0.6, -0.8).
        for (y, velocity) in [(5.0, [-1.0, 0.0]), (2.6, [0.28, -0.96])] {
            folder.write("in.csv", format!("x,y,vx,vy\n4,{y},1,0\n"));
            let mut run = among(&folder, drawing, "box = 12; boundary = 'wall'; time = 2");
            run.input = Some(folder.path("in.csv"));
            let v = on_every_engine(&run).0.velocities.unwrap()[0];
            assert!((v[0] - velocity[0]).hypot(v[1] - velocity[1]) < 1e-12, "{drawing}: {v:?}");
        }
    }
}

#[test]
fn lines_that_close_hold_disks_even_if_one_is_drawn_twice() {
    let folder = Folder::new();
    let square = "v 2 2 0;v 8 2 0;v 8 8 0;v 2 8 0;l 1 2 3 4 1;l 2 1";
    let mut run = among(&folder, square, "dim = 2; box = 12; balls = 10; time = 10");
    run.obstacle[0].inside = true;
    let positions = on_every_engine(&run).0.positions;
    assert!(positions.iter().all(|x| x[..2].iter().all(|x| (2.5..=7.5).contains(x))), "{positions:?}");
}

#[test]
fn lines_that_cannot_be_walls_are_refused_with_the_remedy() {
    let folder = Folder::new();
    let (upright, keys) = ("v 2 0 -2;v 8 0 -7;l 1 2", "box = 12; balls = 10");
    assert_says(&refusal(&among(&folder, upright, keys)), &["only lines", "`dim = 2`"]);
    let mut flat = among(&folder, upright, &format!("{keys}; dim = 2"));
    assert_says(&refusal(&flat), &["one plane", "[90, 0, 0]"]);
    flat.set("obstacle.0.rotation", "[90, 0, 0]").unwrap();
    assert_says(&first(&flat).1, &["2 loose ends"]);
}
