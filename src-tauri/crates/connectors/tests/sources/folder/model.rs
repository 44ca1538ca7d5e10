//! A model of a person and their folder, which knows which files really arrived.

use std::fs;
use std::path::PathBuf;

use fastrand::Rng;
use serde_json::json;
use waybill_engine::Standing;

use super::identity::{next_file_time, write_undated};
use crate::fuzz::seeds;
use crate::rig::Rig;

struct Model {
    rig: Rig,
    rng: Rng,
    root: PathBuf,
    files: Vec<File>,
    /// Files that were moved out before the last look.
    outside: Vec<PathBuf>,
    /// Makes each name and content its own.
    counter: u32,
}

struct File {
    /// From the root.
    path: PathBuf,
    is_new: bool,
}

impl Model {
    fn unused(&mut self, kind: &str) -> String {
        self.counter += 1;
        format!("{kind}{:04}", self.counter)
    }

    fn watch(&mut self, root: PathBuf) {
        self.rig.reconfigure(json!({ "path": root, "settle": "0s", "recursive": true }));
        self.root = root;
    }

    /// Names recur, and all files have one size and date.
    fn arrive(&mut self) {
        let path =
            PathBuf::from(format!("{}scan{}.pdf", ["", "sub/"][self.rng.usize(..2)], self.rng.u8(..3)));
        let content = self.unused("content");
        if self.rng.bool() && self.root.join(&path).exists() {
            fs::remove_file(self.root.join(&path)).unwrap();
        }
        write_undated(&self.root.join(&path), &content);
        self.files.retain(|file| file.path != path);
        self.files.push(File { path, is_new: true });
    }

    fn change_a_file(&mut self, event: u8) {
        let (index, name) = (self.rng.usize(..self.files.len()), self.unused("name"));
        let (file, root) = (&mut self.files[index], &self.root);
        let before = root.join(&file.path);
        match event {
            0 => {
                file.path.set_file_name(name);
                fs::rename(before, root.join(&file.path)).unwrap();
            }
            // As a folder destination files it inside the watched folder.
            1 => {
                file.path = PathBuf::from(&name).join(file.path.file_name().unwrap());
                fs::create_dir(root.join(name)).unwrap();
                fs::hard_link(&before, root.join(&file.path)).unwrap();
                fs::remove_file(before).unwrap();
            }
            2 => fs::set_permissions(&before, before.metadata().unwrap().permissions()).unwrap(),
            _ => {
                self.outside.push(self.rig.home.path(&name));
                fs::rename(before, self.rig.home.path(&name)).unwrap();
                self.files.remove(index);
            }
        }
    }

    fn put_back(&mut self, outside: PathBuf) {
        let path = PathBuf::from(self.unused("back"));
        fs::rename(outside, self.root.join(&path)).unwrap();
        self.files.push(File { path, is_new: true });
    }

    fn rename_subfolder(&mut self) {
        let name = PathBuf::from(self.unused("folder"));
        if fs::rename(self.root.join("sub"), self.root.join(&name)).is_ok() {
            for file in &mut self.files {
                file.path = file.path.strip_prefix("sub").map_or(file.path.clone(), |rest| name.join(rest));
            }
        }
    }

    /// As on another computer: the same files, with or without their dates, at the same path or another.
    fn copy_folder(&mut self) {
        let name = self.unused("root");
        let (copy, keeps_dates) = (self.rig.home.path(&name), self.rng.bool());
        fs::create_dir(&copy).unwrap();
        for File { path, .. } in &self.files {
            write_undated(&copy.join(path), &fs::read_to_string(self.root.join(path)).unwrap());
            if !keeps_dates {
                fs::copy(self.root.join(path), copy.join(path)).unwrap();
            }
        }
        if self.rng.bool() {
            return self.watch(copy);
        }
        fs::rename(&self.root, copy.with_extension("old")).unwrap();
        fs::rename(copy, &self.root).unwrap();
    }

    fn act(&mut self) -> u8 {
        let event = self.rng.u8(..9);
        match event {
            0..4 if !self.files.is_empty() => self.change_a_file(event),
            4 if let Some(outside) = self.outside.pop() => self.put_back(outside),
            5 => self.rename_subfolder(),
            6 => self.copy_folder(),
            7 => {
                let renamed = self.unused("root");
                fs::rename(&self.root, self.rig.home.path(&renamed)).unwrap();
                self.watch(self.rig.home.path(&renamed));
            }
            _ => {}
        }
        for _ in 0..self.rng.u8(..3) {
            self.arrive();
        }
        next_file_time(&self.root);
        event
    }
}

#[tokio::test]
async fn fuzz_each_arrival_fires_or_shows_why_not_and_no_old_file_fires() {
    for (seed, rng) in seeds(30) {
        let rig = Rig::new("folder", json!({ "path": "in" }));
        let root = rig.home.path("in");
        fs::create_dir(&root).unwrap();
        let mut model =
            Model { rig, rng, root: root.clone(), files: Vec::new(), outside: Vec::new(), counter: 0 };
        model.watch(root);
        model.rig.sync().await;
        let mut events = Vec::new();
        for _ in 0..12 {
            events.push(model.act());
            match model.rng.u8(..4) {
                0 => model.rig.restart(),
                1 => drop(model.rig.peek().await.unwrap()),
                _ => {}
            }
            let offers = model.rig.sync().await.offers;
            let has_no_overlap = events.last() == Some(&6) && model.files.iter().all(|file| file.is_new);
            for File { path, is_new } in &mut model.files {
                let offer = offers.iter().find(|offer| offer.content.fields["relative_path"] == json!(path));
                let is_right = match offer.map(|offer| &offer.standing) {
                    Some(Standing::New) => *is_new,
                    Some(Standing::Past) => has_no_overlap && !model.rig.problems().is_empty(),
                    Some(Standing::Quiet(_)) | None => !*is_new,
                    Some(Standing::Unreadable(_)) => false,
                };
                assert!(is_right, "seed {seed}, events {events:?}: {path:?}, new: {is_new}, gave {offer:?}");
                *is_new = false;
            }
        }
    }
}
