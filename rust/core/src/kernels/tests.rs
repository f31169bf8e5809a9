//! Every vector level against plain loops, on shapes that end mid-vector.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::convert::MISFIT;
use super::level::FORCED;
use super::*;
use crate::Executor;

const SHAPES: [(usize, usize); 7] = [
    (133, 700),
    (1, 1),
    (3, 65),
    (31, 7),
    (64, 32),
    (259, 100),
    (1700, 19),
];
const EVERYTHING: Wanted = Wanted {
    values: true,
    answered: true,
    moments: true,
};

/// Runs `check` on each shape at each level.
fn everywhere(check: impl Fn(&mut ChaCha8Rng, usize, usize)) {
    for level in Level::available() {
        FORCED.set(Some(level));
        for (n, p) in SHAPES {
            check(&mut ChaCha8Rng::seed_from_u64(0), n, p);
        }
    }
}

fn matrix<T: Copy + Default>(n: usize, p: usize, cell: impl FnMut() -> T) -> Matrix<T> {
    let mut matrix = Matrix::zeros(n, p);
    matrix.cells_mut().fill_with(cell);
    matrix
}

fn codes(rng: &mut ChaCha8Rng, n: usize, p: usize) -> Matrix<u8> {
    matrix(n, p, || {
        rng.random_range(0..=TOP_CODE) * u8::from(rng.random_bool(0.8))
    })
}

fn floats(rng: &mut ChaCha8Rng, n: usize) -> Vec<f64> {
    (0..n).map(|_| rng.random_range(-1.0..1.0)).collect()
}

fn rows(rng: &mut ChaCha8Rng, n: usize) -> Vec<u32> {
    (0..n).map(|_| rng.random_range(0..n as u32)).collect()
}

/// Within 1e-12 of `size`, the sum of the terms' magnitudes.
#[track_caller]
fn assert_near(found: f64, terms: impl Iterator<Item = f64> + Clone) {
    let (expected, size): (f64, f64) = (terms.clone().sum(), terms.map(f64::abs).sum());
    assert!(
        (found - expected).abs() <= 1e-12 * size.max(1.0),
        "{found} for {expected} at {:?}",
        level()
    );
}

#[test]
fn sums_of_codes_are_exact() {
    everywhere(|rng, n, p| {
        let codes = codes(rng, n, p);
        let rows = rows(rng, n);
        for largest in [127, 30_000, 1 << 30] {
            let weights: Vec<f64> = (0..n)
                .map(|_| rng.random_range(-largest..largest).into())
                .collect();
            let mut sums = ColumnSums::new(p);
            let total = sum_codes(
                &codes,
                TOP_CODE,
                &rows,
                RowWeights::Given(&weights),
                EVERYTHING,
                &mut sums,
                &mut Panel::default(),
            );
            assert_eq!(total, weights.iter().sum());
            let mut tallies = [(); 3].map(|()| vec![0.0; padded(p)]);
            tally_rows(
                &codes,
                TOP_CODE,
                &rows,
                -1.0,
                tallies.each_mut().map(|sums| &mut sums[..]),
            );
            for j in 0..p {
                let terms = rows
                    .iter()
                    .map(|&row| f64::from(codes.row(row as usize)[j]))
                    .zip(&weights);
                let plain = |term: fn(f64, f64) -> f64| {
                    terms.clone().map(|(x, &w)| term(x, w)).sum::<f64>()
                };
                assert_eq!(sums.weighted[j], plain(|x, w| x * w));
                assert_eq!(sums.total[j], plain(|x, _| x));
                assert_eq!(sums.squares[j], plain(|x, _| x * x));
                assert_eq!(sums.weighted_answered[j], plain(|x, w| x.min(1.0) * w));
                assert_eq!(sums.answered[j], plain(|x, _| x.min(1.0)));
                assert_eq!(
                    tallies.each_ref().map(|sums| -sums[j]),
                    [sums.answered[j], sums.total[j], sums.squares[j]]
                );
            }
        }
    });
}

#[test]
fn sums_with_float_weights_agree() {
    everywhere(|rng, n, p| {
        let codes = codes(rng, n, p);
        let rows = rows(rng, n);
        let weights = floats(rng, n);
        let values = matrix(n, p, || rng.random_range(-9.0..9.0));
        let mut of_codes = ColumnSums::new(p);
        let mut of_floats = ColumnSums::new(p);
        sum_codes(
            &codes,
            TOP_CODE,
            &rows,
            RowWeights::Given(&weights),
            EVERYTHING,
            &mut of_codes,
            &mut Panel::default(),
        );
        sum_floats(&values, &rows, &weights, true, &mut of_floats);
        let people = rows.iter().map(|&row| row as usize).zip(&weights);
        for j in 0..p {
            assert_near(
                of_codes.weighted[j],
                people.clone().map(|(i, w)| w * f64::from(codes.row(i)[j])),
            );
            assert_near(
                of_floats.weighted[j],
                people.clone().map(|(i, w)| w * values.row(i)[j]),
            );
            assert_near(
                of_floats.squares[j],
                people.clone().map(|(i, _)| values.row(i)[j].powi(2)),
            );
        }
    });
}

#[test]
fn small_codes_do_not_overflow_their_bytes() {
    everywhere(|rng, n, p| {
        for top in [1, 5, 63, 64] {
            let codes = matrix(n, p, || top);
            let mut sums = [(); 2].map(|()| vec![0.0; padded(p)]);
            let [counts, totals] = &mut sums;
            tally_rows(&codes, top, &rows(rng, n), 1.0, [counts, totals, &mut []]);
            assert_eq!(
                (counts[p - 1], totals[p - 1]),
                (n as f64, n as f64 * f64::from(top))
            );
        }
    });
}

#[test]
fn small_codes_do_not_overflow_their_weighted_sums() {
    everywhere(|_, n, p| {
        let rows = Vec::from_iter(0..n as u32);
        // Their low digits are the most negative and the most positive.
        for (top, weight) in [
            (1, -128.0),
            (5, -128.0),
            (6, 127.0),
            (15, -128.0),
            (16, 127.0),
            (31, 1.0),
            (32, 1.0),
        ] {
            let codes = matrix(n, p, || top);
            let mut sums = ColumnSums::new(p);
            let weights = vec![weight; n];
            let panel = &mut Panel::default();
            sum_codes(
                &codes,
                top,
                &rows,
                RowWeights::Given(&weights),
                EVERYTHING,
                &mut sums,
                panel,
            );
            assert_eq!(
                sums.weighted[..p],
                vec![n as f64 * weight * f64::from(top); p]
            );
            assert_eq!(sums.weighted_answered[..p], vec![n as f64 * weight; p]);
            assert_eq!(
                sums.squares[..p],
                vec![n as f64 * f64::from(top).powi(2); p]
            );
        }
    });
}

#[test]
fn a_column_weighs_as_its_values_do() {
    everywhere(|rng, n, p| {
        let codes = codes(rng, n, p);
        let rows = rows(rng, n);
        for fill in [None, Some(2.25)] {
            let value = |&row: &u32| match codes.row(row as usize)[p / 2] {
                0 => fill.unwrap_or(0.0),
                code => code.into(),
            };
            let values = Vec::from_iter(rows.iter().map(value));
            let [found, expected] = [RowWeights::Column(p / 2, fill), RowWeights::Given(&values)]
                .map(|weights| {
                    let mut sums = ColumnSums::new(p);
                    let panel = &mut Panel::default();
                    // The second sum finds the rows laid out.
                    let total = [(); 2].map(|()| {
                        sum_codes(
                            &codes, TOP_CODE, &rows, weights, EVERYTHING, &mut sums, panel,
                        )
                    });
                    (total, sums.planes().map(|plane| plane[..p].to_vec()))
                });
            assert_eq!(found, expected);
        }
    });
}

#[test]
fn the_largest_codes_and_weights_do_not_overflow() {
    let n = 300_000;
    let executor = Executor::new(1, None);
    let codes = matrix(1, 1, || TOP_CODE);
    let rows = vec![0; n];
    for level in Level::available() {
        FORCED.set(Some(level));
        for weight in [31_999.0, -31_999.0, 32_639.0, -32_896.0] {
            let mut sums = ColumnSums::new(1);
            sum_codes(
                &codes,
                TOP_CODE,
                &rows,
                RowWeights::Given(&vec![weight; n]),
                EVERYTHING,
                &mut sums,
                &mut Panel::default(),
            );
            assert_eq!(sums.weighted[0], n as f64 * 127.0 * weight);
        }
        let products = gram::<_, false>(&codes, &rows, &executor).unwrap().0;
        let mut sums = [[0.0; 32]; 3];
        tally_rows(
            &codes,
            TOP_CODE,
            &rows,
            1.0,
            sums.each_mut().map(|sums| &mut sums[..]),
        );
        assert_eq!(sums[2][0], n as f64 * 127.0 * 127.0);
        assert_eq!(products.row(0)[0], n as f64 * 127.0 * 127.0);
        // A million items is the most that the library accepts.
        let wide = matrix(1, 1_000_000, || TOP_CODE);
        let score = &mut [0.0];
        score_codes(
            &wide,
            &[0],
            &vec![-1.0; 1_000_000],
            score,
            &mut ScoreScratch::default(),
        );
        assert_eq!(score[0], -127e6);
    }
}

#[test]
fn products_agree() {
    everywhere(|rng, n, p| {
        let codes = codes(rng, n, p);
        let rows = rows(rng, n);
        let executor = Executor::alone();
        let values = matrix(n, p, || rng.random_range(-9.0..9.0));
        let of_codes = gram::<_, false>(&codes, &rows, &executor).unwrap().0;
        let of_floats = gram::<_, false>(&values, &rows, &executor).unwrap().0;
        let people = rows.iter().map(|&row| row as usize);
        for (j, k) in (0..p).flat_map(|j| (0..p).map(move |k| (j, k))) {
            let product = |i| f64::from(codes.row(i)[j]) * f64::from(codes.row(i)[k]);
            assert_eq!(of_codes.row(j)[k], people.clone().map(product).sum());
            assert_near(
                of_floats.row(j)[k],
                people.clone().map(|i| values.row(i)[j] * values.row(i)[k]),
            );
        }
    });
}

#[test]
fn products_of_small_codes_agree() {
    everywhere(|rng, n, p| {
        let rows = rows(rng, n);
        let executor = &Executor::alone();
        for least in [0, TOP_SMALL] {
            let codes = matrix(n, p, || rng.random_range(least..=TOP_SMALL));
            let narrow = gram::<_, true>(&codes, &rows, executor).unwrap().0;
            let wide = gram::<_, false>(&codes, &rows, executor).unwrap().0;
            assert!((0..p).all(|j| narrow.row(j)[..p] == wide.row(j)[..p]));
        }
    });
}

#[test]
fn scores_agree() {
    everywhere(|rng, n, p| {
        let codes = codes(rng, n, p);
        let rows = rows(rng, n);
        let scratch = &mut ScoreScratch::default();
        let mut real = floats(rng, padded(p));
        let fills = floats(rng, padded(p));
        let mut unit: Vec<f64> = real.iter().map(|weight| weight.signum()).collect();
        (0..padded(p))
            .filter(|&j| j % 2 == 1 || j >= p)
            .for_each(|j| (real[j], unit[j]) = (0.0, 0.0));
        for weights in [unit, real] {
            let mut scores = vec![0.0; n];
            score_codes(&codes, &rows, &weights, &mut scores, scratch);
            add_fills(
                &codes,
                &rows,
                &weights,
                &fills,
                &mut scores,
                &mut scratch.fills,
            );
            for (&row, score) in rows.iter().zip(scores) {
                let term = |j: usize| match codes.row(row as usize)[j] {
                    0 => weights[j] * fills[j],
                    code => weights[j] * f64::from(code),
                };
                assert_near(score, (0..p).map(term));
            }
        }
    });
}

#[test]
fn item_panel_scores_agree() {
    everywhere(|rng, n, p| {
        let codes = codes(rng, n, p);
        let rows = rows(rng, n);
        let mut by_item = ItemPanel::default();
        let weights =
            Vec::from_iter((0..p).map(|_| f64::from(rng.random_range(-1 << 28..1 << 28))));
        by_item.lay(&codes, TOP_CODE, &rows);
        for (marks, top) in [(false, TOP_CODE), (true, 1)] {
            let mut scores = vec![0.0; n.next_multiple_of(16)];
            by_item.add_scores(&weights, marks, &mut scores);
            for (&row, score) in rows.iter().zip(scores) {
                let terms = codes.row(row as usize).iter().zip(&weights);
                assert_eq!(
                    score,
                    terms
                        .map(|(&code, weight)| f64::from(code.min(top)) * weight)
                        .sum()
                );
            }
        }
    });
}

#[test]
fn combinations_agree() {
    everywhere(|rng, _, p| {
        let mut weights = floats(rng, padded(p));
        let mut places = Vec::new();
        let size = padded(p);
        weights
            .iter_mut()
            .step_by(3)
            .for_each(|weight| *weight = 0.0);
        let cell = |j: usize, k: usize| ((j * k + j + k) as f64).sin();
        let square: Vec<Vec<f64>> = (0..size)
            .map(|j| (0..size).map(|k| cell(j, k)).collect())
            .collect();
        nonzero(&weights, &mut places);
        let term = |&place: &u32| Term {
            number: place as usize,
            row: &square[place as usize],
            weight: weights[place as usize],
        };
        let (terms, mut sums): (Vec<_>, _) = (places.iter().map(term).collect(), vec![0.0; size]);
        combine(terms.iter().map(|term| (term.row, term.weight)), &mut sums);
        (0..size).for_each(|k| assert_near(sums[k], (0..size).map(|j| weights[j] * cell(j, k))));
        let ([product], squared) = dots(&weights, [&sums], &sums);
        assert_near(
            quadratic(&terms, &weights),
            (0..size).map(|k| weights[k] * sums[k]),
        );
        assert_near(product, (0..size).map(|k| weights[k] * sums[k]));
        assert_near(squared, (0..size).map(|k| weights[k].powi(2) * sums[k]));
    });
}

#[test]
fn the_best_are_those_that_a_stable_sort_gives() {
    everywhere(|rng, n, p| {
        let mut squares: Vec<f64> = (0..n)
            .map(|_| f64::from(rng.random_range(0..p as u32)) / 100.0)
            .collect();
        let mut order: Vec<u32> = (0..n as u32).collect();
        order.sort_by(|&a, &b| squares[b as usize].total_cmp(&squares[a as usize]));
        squares.resize(n.next_multiple_of(8), -1.0);
        for (k, guess) in [(1, 0.5), (n.div_ceil(3), 1e-9), (n, 100.0)] {
            let mut squares = squares.clone();
            let mut expected = order[..k].to_vec();
            let threshold = best(&mut squares, k, guess);
            let found: Vec<u32> = (0..n as u32)
                .filter(|&place| squares[place as usize] > threshold)
                .collect();
            expected.sort_unstable();
            assert_eq!(found, expected);
        }
    });
}

#[test]
fn listed_rows_agree() {
    everywhere(|rng, n, _| {
        let rows = rows(rng, n);
        let mut out = vec![0; n + 16];
        let codes: Vec<u8> = (0..n + 64).map(|_| rng.random_range(0..3)).collect();
        let labels = Vec::from_iter(codes[..n].iter().map(|&code| u32::from(code)));
        let those = |is_kept: &dyn Fn(u8) -> bool| {
            Vec::from_iter((0..n).filter(|&i| is_kept(codes[i])).map(|i| rows[i]))
        };
        let count = labelled(&rows, &labels, 1, &mut out);
        assert_eq!(out[..count], those(&|code| code == 1));
        for blank in [true, false] {
            let count = blank_rows(&rows, &codes, blank, &mut out);
            assert_eq!(out[..count], those(&|code| (code == 0) == blank));
        }
    });
}

#[test]
fn lists_of_blanks_agree() {
    everywhere(|rng, n, p| {
        let mut codes = matrix(n, p, || u8::from(rng.random_bool(0.96)));
        if n > 100 {
            codes.row_mut(n - 1).fill(0);
        }
        let rows = rows(rng, n);
        let row_weights = floats(rng, n);
        let weights = floats(rng, padded(p));
        let fills = floats(rng, padded(p));
        let lists = BlankLists::of(&codes).unwrap();
        let room = &mut Vector::default();
        let is_blank = |i: usize, j: usize| codes.row(rows[i] as usize)[j] == 0;
        let mut scores = vec![0.0; n];
        let mut sums = vec![0.0; padded(p)];
        lists.add_fills(&rows, &weights, &fills, &mut scores, room);
        let total = sum(&row_weights);
        lists.add_answered(&rows, row_weights.iter().copied(), total, &mut sums, room);
        for (i, &score) in scores.iter().enumerate() {
            let blanks = (0..p).filter(|&j| is_blank(i, j));
            assert_near(score, blanks.map(|j| weights[j] * fills[j]));
        }
        for (j, &sum) in sums[..p].iter().enumerate() {
            let answering = (0..n).filter(|&i| !is_blank(i, j));
            assert_near(sum, answering.map(|i| row_weights[i]));
        }
    });
    assert!(BlankLists::of(&Matrix::zeros(10, 10)).is_none());
}

#[test]
fn weights_are_looked_up_in_tables_of_every_width() {
    everywhere(|rng, n, p| {
        for n_codes in [p.min(8), 9, 16, 21] {
            let length = n.next_multiple_of(64);
            let codes = Vec::from_iter((0..length).map(|_| rng.random_range(0..n_codes as u8)));
            let starts = floats(rng, length);
            let worth = floats(rng, table_width(n_codes));
            let [mut written, mut added, mut twice] = [n, length, length].map(|n| vec![0.0; n]);
            write_weights(&codes, &worth, &mut written);
            add_weights(&codes, &worth, &starts, &mut added);
            total_weights(&[(&codes[..], &worth[..]); 2], 0, &mut twice);
            for i in 0..n {
                let weight = worth[usize::from(codes[i])];
                assert_eq!(
                    [written[i], added[i], twice[i]],
                    [weight, starts[i] + weight, 2.0 * weight]
                );
            }
        }
    });
}

#[test]
fn option_sums_and_counts_agree() {
    everywhere(|rng, n, p| {
        let length = n.next_multiple_of(64);
        let n_items = p.min(30);
        let n_codes = |item: usize| [6, 5, 2, 3, 127, 1, 4, 2, 2, 17][item % 10];
        let values = floats(rng, length);
        let choose = |item| Vec::from_iter((0..length).map(|_| rng.random_range(0..n_codes(item))));
        let codes: Vec<Vec<u8>> = (0..n_items).map(choose).collect();
        let mut sums = Vec::from_iter((0..n_items).map(|item| vec![0.0; n_codes(item).into()]));
        let items = codes.iter().zip(&mut sums);
        let mut items = Vec::from_iter(items.map(|(codes, sums)| (&codes[..], &mut sums[..])));
        option_sums(&mut items, &values, sum(&values));
        for (codes, sums) in codes.iter().zip(sums) {
            let mut counts = vec![0.0; sums.len() - 1];
            option_counts(codes, n, &mut counts);
            let choosers =
                |option: usize, n| (0..n).filter(move |&i| usize::from(codes[i]) == option);
            for (option, &sum) in sums.iter().enumerate() {
                assert_near(sum, choosers(option, length).map(|i| values[i]));
            }
            for (count, option) in counts.into_iter().zip(1..) {
                assert_eq!(count, choosers(option, n).count() as f64);
            }
        }
    });
}

#[test]
fn letters_are_numbered_as_they_come() {
    everywhere(|rng, n, p| {
        let kinds = &["A", "b", "-", "", "A"][..p.min(5) - usize::from(p == 32) * 2];
        let mut cells = Vec::from_iter(
            (0..n * 4).map(|_| kinds[rng.random_range(0..kinds.len() as u32) as usize]),
        );
        let number = |cells: &[&str], letters: &mut Vec<u8>| {
            let mut offsets = vec![1];
            for cell in cells {
                offsets.push(offsets[offsets.len() - 1] + cell.len() as i64);
            }
            let data = format!("?{}?", cells.concat()).into_bytes();
            // Every eighth cell is null, though it has text.
            let bits = vec![0b1111_1101; cells.len() / 8 + 2];
            let text = Text {
                offsets: &offsets,
                data: &data,
                validity: Some((&bits, 3)),
            };
            let mut out = vec![0; cells.len()];
            text.number_letters(letters, &mut out).then_some(out)
        };
        let mut letters = Vec::new();
        let places = number(&cells, &mut letters).unwrap();
        for (row, (place, cell)) in places.into_iter().zip(&cells).enumerate() {
            let letter = cell.bytes().next().filter(|_| row % 8 != 6);
            assert_eq!(letters[usize::from(place)], letter.unwrap_or(0));
        }
        // These two cells take as many bytes as two letters would.
        cells.extend(["", "AB"]);
        assert!(number(&cells, &mut letters).is_none());
    });
}

#[test]
fn vector_sums_agree() {
    everywhere(|rng, n, _| {
        let a = floats(rng, n);
        let b = floats(rng, n);
        let pair = Pair::of(&a, &b);
        let both = a.iter().zip(&b);
        assert_near(sum(&a), a.iter().copied());
        assert_near(dot(&a, &b), both.clone().map(|(a, b)| a * b));
        assert_near(pair.means[1] * n as f64, b.iter().copied());
        assert_near(
            pair.products,
            both.map(|(a, b)| (a - pair.means[0]) * (b - pair.means[1])),
        );
    });
}

#[test]
fn transposing_and_coding_agree() {
    everywhere(|rng, n, p| {
        let from = codes(rng, n, p);
        let mut to = vec![0; n * p];
        transpose(from.view(), &Vec::from_iter(0..n as u32), 0..p, &mut to, n);
        assert!((0..n * p).all(|cell| to[cell] == from.row(cell % n)[cell / n]));

        let kinds = [
            (-3.0, 1),
            (123.0, 127),
            (124.0, MISFIT),
            (-4.0, MISFIT),
            (0.5, MISFIT),
            (f64::NAN, 0),
            (9.0, 0),
            (999.0, 0),
            (4294967297.0, MISFIT),
            (f64::NEG_INFINITY, MISFIT),
            (1e-300, MISFIT),
        ];
        let (numbers, expected): (Vec<f64>, Vec<u8>) = (0..n)
            .map(|_| kinds[rng.random_range(0..11u32) as usize])
            .unzip();
        let mut found = vec![0; n];
        numbers.as_slice().codes(0, -3, &[9.0, 999.0], &mut found);
        assert_eq!(found, expected);

        let as_whole = |&number: &f64| match number.fract() {
            0.0 => number as i64,
            _ if number.is_nan() => 9,
            _ => i64::MIN,
        };
        let whole = Vec::from_iter(numbers.iter().map(as_whole));
        whole.as_slice().codes(0, -3, &[9.0, 999.0], &mut found);
        assert_eq!(found, expected);

        let bytes = Vec::from_iter((0..n).map(|cell| cell as u8));
        bytes.as_slice().codes(0, -3, &[], &mut found);
        let code = |&byte: &u8| if byte <= 123 { byte + 4 } else { MISFIT };
        assert_eq!(found, Vec::from_iter(bytes.iter().map(code)));
    });
}
