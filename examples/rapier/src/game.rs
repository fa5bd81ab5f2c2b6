//! Pushball: each player rolls a disc, and scores by pushing the ball into an end zone.
//!
//! Three habits keep rapier deterministic. Its `enhanced-determinism` feature is on. The snapshot
//! has the broad and narrow phases and the islands, since contacts carry over from step to step.
//! And bodies are added and removed only in `advance`, in an order that follows from the state.

use arbitrary::Arbitrary;
use lagstorm::{Game, Step};
use rapier2d::prelude::*;
use serde::{Deserialize, Serialize};

const HALF_LENGTH: f32 = 6.0;
const HALF_WIDTH: f32 = 3.0;

#[derive(Arbitrary, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stick {
    x: i8,
    y: i8,
}

/// All that a step reads.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Pitch {
    /// At each end.
    goals: [u32; 2],
    discs: Vec<RigidBodyHandle>,
    ball: RigidBodyHandle,
    bodies: RigidBodySet,
    colliders: ColliderSet,
    islands: IslandManager,
    broad_phase: DefaultBroadPhase,
    narrow_phase: NarrowPhase,
    joints: ImpulseJointSet,
    multibody_joints: MultibodyJointSet,
    soft_bodies: SoftBodySet,
}

/// The pipeline and the solver are only scratch space, and are neither `Clone` nor serde.
pub(crate) struct Pushball {
    pitch: Pitch,
    pipeline: PhysicsPipeline,
    ccd_solver: CCDSolver,
}

impl Game for Pushball {
    type Input = Stick;
    type Snapshot = Pitch;

    fn advance(&mut self, step: &Step<'_, Stick>) {
        for (&disc, input) in self.pitch.discs.iter().zip(step.inputs()) {
            let Stick { x, y } = *input.value();
            self.pitch.bodies[disc].apply_impulse(Vector::new(x.into(), y.into()) / 400.0, true);
        }
        self.step_physics();
        self.pitch.score();
    }

    fn save(&mut self) -> Pitch {
        self.pitch.clone()
    }

    fn load(&mut self, snapshot: &Pitch) {
        self.pitch.clone_from(snapshot);
    }
}

impl Pushball {
    pub(crate) fn new(players: usize) -> Self {
        let mut pitch = Pitch::default();
        for side in [-1.0, 1.0] {
            let wall = ColliderBuilder::halfspace(nalgebra::Unit::new_unchecked(Vector::Y * -side));
            pitch.colliders.insert(wall.translation(Vector::Y * side * HALF_WIDTH));
        }
        let start = |player: usize| Vector::new([-1.5, 1.5][player % 2], (player / 2) as f32 - 0.4);
        pitch.discs = (0..players).map(|player| pitch.add_disc(start(player), 0.5)).collect();
        pitch.ball = pitch.add_disc(Vector::ZERO, 0.8);
        Self { pitch, pipeline: PhysicsPipeline::new(), ccd_solver: CCDSolver::new() }
    }

    fn step_physics(&mut self) {
        let pitch = &mut self.pitch;
        self.pipeline.step(
            Vector::ZERO,
            &IntegrationParameters::default(),
            &mut pitch.islands,
            &mut pitch.broad_phase,
            &mut pitch.narrow_phase,
            &mut pitch.bodies,
            &mut pitch.colliders,
            &mut pitch.joints,
            &mut pitch.multibody_joints,
            &mut pitch.soft_bodies,
            &mut self.ccd_solver,
            &(),
            &(),
        );
    }
}

impl Pitch {
    fn add_disc(&mut self, at: Vector, radius: f32) -> RigidBodyHandle {
        let body =
            self.bodies.insert(RigidBodyBuilder::dynamic().translation(at).linear_damping(0.4));
        let shape = ColliderBuilder::ball(radius).mass(0.8).restitution(0.7);
        self.colliders.insert_with_parent(shape, body, &mut self.bodies);
        body
    }

    /// A ball that scores is replaced by a new one, and a disc that is out is turned back.
    fn score(&mut self) {
        for &disc in &self.discs {
            let disc = &mut self.bodies[disc];
            if disc.translation().x.abs() > HALF_LENGTH {
                disc.set_linvel(-disc.translation() / 2.0, true);
            }
        }
        let along = self.bodies[self.ball].translation().x;
        if along.abs() > HALF_LENGTH / 2.0 {
            self.goals[usize::from(along > 0.0)] += 1;
            let Self { bodies, islands, colliders, joints, multibody_joints, soft_bodies, .. } =
                self;
            bodies.remove(
                self.ball,
                islands,
                colliders,
                joints,
                multibody_joints,
                soft_bodies,
                true,
            );
            self.ball = self.add_disc(Vector::ZERO, 0.8);
        }
    }

    pub(crate) fn has_a_goal(&self) -> bool {
        self.goals != [0, 0]
    }

    pub(crate) fn has_a_contact(&self) -> bool {
        self.narrow_phase.contact_pairs().any(|pair| pair.has_any_active_contact())
    }

    pub(crate) fn is_all_between_the_walls(&self) -> bool {
        self.bodies.iter().all(|(_, body)| body.translation().y.abs() < HALF_WIDTH + 1.0)
    }
}
