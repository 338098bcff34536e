//! `cargo xtask screenshot`: the real picker in a real terminal, drawn as SVG, and then the dashboard.

mod dashboard;

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use pr_tracker_rig::Rig;

use crate::cargo::Product;
use crate::programs;

const SIZE: (u16, u16) = (118, 32);
const CELL: (usize, usize) = (9, 20);
const MARGIN: usize = 16;
/// Each picture's theme, file, background and text.
const PICTURES: [[&str; 4]; 2] =
    [["dark", "prs.svg", "#1c1e26", "#d8dae0"], ["light", "prs-light.svg", "#fcfcfa", "#24262b"]];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Instead, write each view, size and theme of the dashboard to this folder
    #[arg(long, value_name = "FOLDER")]
    dashboards: Option<PathBuf>,
    #[command(flatten)]
    product: Product,
}

pub(crate) fn run(args: Args) -> Result<()> {
    programs::prepare_simulator()?;
    programs::prepare_terminal_and_browser()?;
    let executable = args.product.executable("dev")?;
    dashboard::draw(&executable, args.dashboards.as_deref())?;
    if args.dashboards.is_some() {
        return Ok(());
    }
    let rig = Rig::new(executable);
    let (_listener, tmux) = (rig.showcase(), rig.tmux());
    let folder = crate::root().join("docs/images");
    fs::create_dir_all(&folder)?;
    for [theme, file, background, text] in PICTURES {
        let executable = rig.executable().to_str().context("the executable's path is not UTF-8")?;
        let pane = tmux.open(SIZE, &[&format!("PR_TRACKER_THEME={theme}"), executable, "pick"]);
        pane.sees("q quit");
        pane.press(&["j", "j"]).sees("Can this overflow");
        fs::write(folder.join(file), svg(&pane.colours(), background, text)?)?;
        println!("wrote docs/images/{file}");
    }
    Ok(())
}

#[derive(Clone, Copy, Default)]
struct Pen {
    ink: Option<u8>,
    paper: Option<u8>,
    bold: bool,
}

impl Pen {
    /// Applies the codes that the picker's themes use.
    fn set(&mut self, codes: &str) {
        let mut codes = codes.split(';').map(|code| code.parse().unwrap_or(0));
        while let Some(code) = codes.next() {
            match code {
                0 => *self = Self::default(),
                1 | 22 => self.bold = code == 1,
                38 => self.ink = codes.nth(1),
                39 => self.ink = None,
                48 => self.paper = codes.nth(1),
                49 => self.paper = None,
                _ => {}
            }
        }
    }
}

/// One of the 256 colours above the first sixteen.
fn colour(index: u8) -> String {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let [red, green, blue] = match index.saturating_sub(16) {
        cube @ ..216 => [cube / 36, cube / 6 % 6, cube % 6].map(level),
        grey => [8 + 10 * (grey - 216); 3],
    };
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// Every character is placed by itself, so the columns line up in whatever font the reader has.
fn svg(screen: &str, background: &str, text: &str) -> Result<String> {
    let (mut papers, mut inks, mut pen) = (String::new(), String::new(), Pen::default());
    for (row, line) in screen.lines().enumerate() {
        let (top, mut left) = (MARGIN + row * CELL.1, MARGIN);
        for (index, piece) in line.split("\x1b[").enumerate() {
            let (codes, run) = piece.split_once('m').filter(|_| index > 0).unzip();
            codes.inspect(|codes| pen.set(codes));
            let run = run.unwrap_or(piece);
            let width = run.chars().count() * CELL.0;
            if let Some(paper) = pen.paper.filter(|_| width > 0).map(colour) {
                writeln!(papers, r#"<rect x="{left}" y="{top}" width="{width}" height="{}" fill="{paper}"/>"#, CELL.1)?;
            }
            let visible = run.chars().enumerate().filter(|(_, letter)| *letter != ' ');
            let (places, letters): (Vec<_>, String) =
                visible.map(|(at, c)| ((left + at * CELL.0).to_string(), c)).unzip();
            if !letters.is_empty() {
                let (ink, weight) = (pen.ink.map_or(text.to_owned(), colour), if pen.bold { 700 } else { 400 });
                let (x, y, letters) = (places.join(" "), top + 15, letters.replace('&', "&amp;").replace('<', "&lt;"));
                writeln!(inks, r#"<text x="{x}" y="{y}" fill="{ink}" font-weight="{weight}">{letters}</text>"#)?;
            }
            left += width;
        }
    }
    let (width, height) = (usize::from(SIZE.0) * CELL.0 + 2 * MARGIN, usize::from(SIZE.1) * CELL.1 + 2 * MARGIN);
    Ok(format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">
<title>The picker: pull requests in stacks, and a failing one's log in the preview</title>
<rect width="{width}" height="{height}" rx="10" fill="{background}"/>
<g shape-rendering="crispEdges">
{papers}</g>
<g font-family="Menlo, 'DejaVu Sans Mono', Consolas, monospace" font-size="15" style="font-variant-ligatures: none">
{inks}</g>
</svg>
"#
    ))
}
