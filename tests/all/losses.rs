//! The notes on losses that the first frame does not show.

use crate::binary::Folder;

#[test]
fn a_run_says_when_its_images_have_outgrown_a_lammps_data_file() {
    let folder = Folder::new();
    folder.write("in.csv", "# box = 4\n# boundary = periodic\nx,y,z,vx,vy,vz,image_x\n1,1,1,4,0,0,500\n");
    let notes =
        |time| folder.run(&format!("run in.csv --time {time} --output {time}.data")).ends(0, &[]).stderr.clone();
    assert_eq!([11, 12].map(|time| notes(time).contains("-512 to 511")), [false, true]);
}

#[test]
fn convert_says_when_gsd_needs_velocities_that_a_later_frame_lacks() {
    let folder = Folder::new();
    let head = "1\nLattice=\"8 0 0 0 8 0 0 0 8\" Properties=pos:R:3";
    folder.write("in.xyz", format!("{head}:velo:R:3\n1 1 1 3 0 0\n{head}\n2 2 2\n"));
    folder.run("convert in.xyz out.gsd --all-frames").ends(0, &["some get velocity 0"]);
}
