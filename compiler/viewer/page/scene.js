// Meshes, points and paths, which turn in 3-D.
import { load, make } from "./dom.js";
import { whole } from "./server.js";

/** @param {Item} item */
async function objectOf({ kinds: [kind], leaves, from }) {
  const [first, second] = await Promise.all(leaves.map((leaf) => whole(from.number, leaf)));
  const [coordinates, dim] = kind === "paths" ? [second, leaves[1].shape[1]] : [first, leaves[0].shape[1]];
  const positions = new Float32Array((coordinates.length / dim) * 3);
  for (let at = 0; at < coordinates.length; at++)
    positions[Math.floor(at / dim) * 3 + (at % dim)] = Number.isFinite(coordinates[at]) ? coordinates[at] : 0;
  const geometry = new THREE.BufferGeometry().setAttribute("position", new THREE.BufferAttribute(positions, 3));
  geometry.userData.isFlat = dim === 2;
  geometry.computeBoundingSphere();
  if (kind === "points") return new THREE.Points(geometry, new THREE.PointsMaterial({ color: 0x6aa5ff, size: 4, sizeAttenuation: false }));
  if (kind === "mesh") {
    geometry.setIndex(new THREE.BufferAttribute(Uint32Array.from(second), 1));
    geometry.computeVertexNormals();
    return new THREE.Mesh(geometry, new THREE.MeshPhongMaterial({ color: 0xe3d5bd, side: THREE.DoubleSide }));
  }
  const ends = [];
  let start = 0;
  for (const length of first) {
    for (let at = start + 1; at < start + length; at++) ends.push(at - 1, at);
    start += length;
  }
  geometry.setIndex(ends);
  return new THREE.LineSegments(geometry, new THREE.LineBasicMaterial({ color: 0x6aa5ff }));
}

/** @param {HTMLCanvasElement} canvas */
function sceneOn(canvas) {
  const renderer = new THREE.WebGLRenderer({ canvas, antialias: true, alpha: true, preserveDrawingBuffer: true });
  const camera = new THREE.PerspectiveCamera(30);
  camera.up.set(0, 0, 1);
  camera.add(new THREE.PointLight(0xffffff, 0.8));
  const scene = new THREE.Scene().add(camera, new THREE.AmbientLight(0xffffff, 0.2));
  const controls = new THREE.OrbitControls(camera, canvas);
  Object.assign(controls, { enableKeys: false, screenSpacePanning: true });
  const draw = () => {
    const distance = camera.position.distanceTo(controls.target);
    const aspect = canvas.clientWidth / canvas.clientHeight;
    Object.assign(camera, { aspect, zoom: Math.min(aspect, 1), near: distance / 100, far: distance * 100 });
    camera.updateProjectionMatrix();
    renderer.setSize(canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio, false);
    renderer.render(scene, camera);
  };
  controls.addEventListener("change", draw);
  canvas.onkeydown = (event) => {
    const offset = camera.position.clone().sub(controls.target);
    const sideways = offset.clone().cross(camera.up).normalize();
    const turn = { ArrowLeft: [camera.up, 0.15], ArrowRight: [camera.up, -0.15], ArrowUp: [sideways, -0.15], ArrowDown: [sideways, 0.15] }[event.key];
    const scale = { "+": 1 / 1.2, "-": 1.2 }[event.key];
    if (!turn && !scale) return;
    event.preventDefault();
    camera.position.copy(controls.target).add(turn ? offset.applyAxisAngle(...turn) : offset.multiplyScalar(scale));
    controls.update();
  };
  const observer = new ResizeObserver(draw);
  observer.observe(canvas);
  let radius = 0;
  return {
    /** The view stays, unless the size has changed much. @param {Awaited<ReturnType<typeof objectOf>>} object */
    put(object) {
      for (const old of scene.children.slice(2)) {
        scene.remove(old);
        old.geometry.dispose();
        old.material.dispose();
      }
      scene.add(object);
      const { boundingSphere: bounds, userData } = object.geometry;
      if (!(bounds.radius < 1.5 * radius && bounds.radius > radius / 3)) {
        radius = bounds.radius || 1;
        controls.target.copy(bounds.center);
        camera.position.set(...(userData.isFlat ? [0, -0.001, 1] : [1, 2, 0.8])).setLength(4 * radius).add(bounds.center);
        controls.update();
      }
      draw();
    },
    close: () => (observer.disconnect(), renderer.forceContextLoss()),
  };
}

/** @returns {View} */
export function sceneView() {
  const canvas = make("canvas", { tabIndex: 0, ariaLabel: "A view in 3-D: arrows turn it, + and - zoom" });
  /** @type {ReturnType<typeof sceneOn> | undefined} */
  let scene;
  return {
    parts: [make("div", { className: "stage scene" }, canvas)],
    async show(item) {
      await load("three.min.js");
      await load("OrbitControls.js");
      (scene ??= sceneOn(canvas)).put(await objectOf(item));
    },
    close: () => scene?.close(),
  };
}
