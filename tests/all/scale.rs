//! `warpball scale`.

use crate::binary::Folder;

#[test]
fn it_measures_each_number_of_threads_and_names_the_best() {
    let folder = Folder::new();
    let found = folder.json("scale --balls 2000 --balls-each 500 --time 0.3 --threads 3 --repeats 1");
    let column = |kind: &str, key: &str| -> Vec<f64> {
        found[kind].as_array().unwrap().iter().map(|row| row[key].as_f64().unwrap()).collect()
    };
    assert_eq!(
        (column("strong", "threads"), column("weak", "balls")),
        (vec![1.0, 2.0, 3.0], vec![500.0, 1000.0, 1500.0])
    );
    assert_eq!(found["digest"], folder.json("run --balls 2000 --time 0.3 --engine serial")["digest"]);
    let (rates, best) = (column("strong", "collisions_per_second"), found["best_threads"].as_u64().unwrap());
    assert!(rates.iter().all(|&rate| rate <= rates[best as usize - 1]));
    assert!(folder.text("scaling.html").contains(&format!("The best number of threads is {best}")));

    folder.run("scale --balls 200").ends(2, &["scaling.html", "--force"]);
    folder.run("scale --box 30 --time 0.1 --threads 1 --force").ends(0, &["no weak scaling"]);
    folder.run("scale --balls 1 --force").ends(2, &["nothing collided"]);
    folder.run("scale --engine serial --force").ends(2, &["only Time Warp"]);
}
