//! Where each association stands: its part of the shares and of the usage, and its fair-share factor.

use super::{Tree, fair_tree, ratio};
use crate::Share;

/// How Slurm turns shares and usage into a factor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Algorithm {
    /// Slurm's default: users are ranked by the Level FS of each account above them.
    FairTree,
    /// `PriorityFlags=NO_FAIR_TREE`.
    Classic,
    /// `PriorityFlags=DEPTH_OBLIVIOUS`: the classic formula, with another effective usage.
    DepthOblivious,
}

/// The figures of one association, as sshare has them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Standing {
    /// Its part of the shares: of its siblings' under Fair Tree, else of the cluster's.
    pub norm_shares: f64,
    /// Under Fair Tree its part of its parent's usage; else its part of the cluster's, drawn towards its parent's.
    pub effective_usage: f64,
    /// `norm_shares` over `effective_usage`. Only Fair Tree has it, and not for a share of `parent`.
    pub level_fs: Option<f64>,
    /// The fair-share factor. Fair Tree gives accounts none.
    pub factor: Option<f64>,
}

/// A tree with the standing of each of its associations.
#[derive(Clone, Debug)]
pub struct Standings {
    /// The tree.
    pub tree: Tree,
    /// The algorithm.
    pub algorithm: Algorithm,
    /// The standings, by place in the tree.
    pub of: Vec<Standing>,
    pub(super) dampening: f64,
    pub(super) levels: Levels,
}

/// Who competes with whom. The children of an account whose share is `parent` compete with its siblings.
#[derive(Clone, Debug)]
pub(super) struct Levels {
    /// Every place but the root's, each after those above it.
    pub downwards: Vec<usize>,
    /// The nearest account above that has a share of its own.
    pub head: Vec<usize>,
    /// For each account, the associations that have it as their `head`.
    pub members: Vec<Vec<usize>>,
    /// An association's part of the shares of its level.
    pub part: Vec<f64>,
    /// The sum of the shares of an account's members.
    shares: Vec<f64>,
}

impl Levels {
    pub fn of(tree: &Tree) -> Self {
        let all = &tree.associations;
        let raw = |place: usize| match all[place].share {
            Share::Raw(count) => f64::from(count),
            Share::Parent => 0.0,
        };
        let downwards: Vec<_> = tree.outline().into_iter().skip(1).map(|(place, _)| place).collect();
        let (mut head, mut members) = (vec![0; all.len()], vec![Vec::new(); all.len()]);
        let mut shares = vec![0.0; all.len()];
        for &place in &downwards {
            let parent = all[place].parent.unwrap_or(0);
            head[place] = if all[parent].share == Share::Parent { head[parent] } else { parent };
            members[head[place]].push(place);
            shares[head[place]] += raw(place);
        }
        let part = (0..all.len()).map(|place| ratio(raw(place), shares[head[place]])).collect();
        Self { downwards, head, members, part, shares }
    }
}

impl Standings {
    /// Works them out. `dampening` is `FairShareDampeningFactor`, which Fair Tree ignores.
    pub fn new(tree: Tree, algorithm: Algorithm, dampening: f64) -> Self {
        let (levels, of) = (Levels::of(&tree), vec![Standing::default(); tree.associations.len()]);
        let mut standings = Self { tree, algorithm, of, dampening, levels };
        match algorithm {
            Algorithm::FairTree => standings.of = fair_tree::standings(&standings.tree, &standings.levels),
            Algorithm::Classic | Algorithm::DepthOblivious => standings.work_out_classic(),
        }
        standings
    }

    /// How many users have another factor here than sshare showed.
    pub fn disagreements(&self) -> usize {
        let users = self.tree.associations.iter().zip(&self.of).filter(|(one, _)| one.user.is_some());
        let factors = users.filter_map(|(one, standing)| one.reported.zip(standing.factor));
        factors.filter(|(theirs, ours)| (theirs - ours).abs() > 1e-5).count()
    }

    fn work_out_classic(&mut self) {
        let used = self.usage_by_level();
        self.of[0] = self.classic(1.0, 1.0);
        for &place in &self.levels.downwards {
            let head = self.levels.head[place];
            let (above, own) = (self.of[head], self.part_of_all_usage(place));
            let is_as_parent = self.tree.associations[place].share == Share::Parent;
            let part = if is_as_parent { 1.0 } else { self.levels.part[place] };
            let shares = above.norm_shares * part;
            let usage = if head == 0 {
                own
            } else if is_as_parent {
                above.effective_usage
            } else if self.algorithm == Algorithm::DepthOblivious {
                depth_oblivious(shares, own, above, used[head])
            } else if self.levels.shares[head] == 0.0 {
                above.effective_usage
            } else {
                own + (above.effective_usage - own) * part
            };
            self.of[place] = self.classic(shares, usage);
        }
    }

    fn classic(&self, norm_shares: f64, effective_usage: f64) -> Standing {
        let halvings = effective_usage / norm_shares / self.dampening;
        let factor = Some(if norm_shares > 0.0 { (-halvings).exp2() } else { 0.0 });
        Standing { norm_shares, effective_usage, level_fs: None, factor }
    }

    fn part_of_all_usage(&self, place: usize) -> f64 {
        ratio(self.tree.associations[place].usage, self.tree.associations[0].usage).min(1.0)
    }

    /// For each account, the part of the cluster's usage of those members that have shares of their own.
    fn usage_by_level(&self) -> Vec<f64> {
        let has_shares = |place: &&usize| self.tree.associations[**place].share != Share::Parent;
        let sum = |members: &Vec<usize>| {
            members.iter().filter(has_shares).map(|place| self.part_of_all_usage(*place)).sum()
        };
        self.levels.members.iter().map(sum).collect()
    }
}

/// The parent's overuse times the association's overuse among its siblings. Where the two pull opposite ways,
/// the second counts for less the further the first is from 1.
fn depth_oblivious(shares: f64, usage: f64, above: Standing, usage_of_level: f64) -> f64 {
    if [shares, usage, above.norm_shares, above.effective_usage].contains(&0.0) {
        return usage;
    }
    let inherited = above.effective_usage / above.norm_shares;
    let local = (usage / shares) / (usage_of_level / above.norm_shares);
    let are_opposed = inherited.ln() * local.ln() < 0.0;
    let say = if are_opposed { 1.0 / (1.0 + (5.0 * inherited.ln()).powi(2)) } else { 1.0 };
    inherited * local.powf(say) * shares
}
