// Sliders over pictures that were drawn when the site was built.
addEventListener("DOMContentLoaded", () => {
  for (const slider of document.querySelectorAll(".slider")) {
    const { stops, images, captions } = JSON.parse(slider.dataset.frames);
    const inputs = [...slider.querySelectorAll("input")];
    const picture = slider.querySelector("img");
    slider.addEventListener("input", () => {
      let frame = 0;
      inputs.forEach((input, k) => {
        frame = frame * stops[k].length + input.valueAsNumber;
        input.nextElementSibling.textContent = stops[k][input.valueAsNumber];
        input.setAttribute("aria-valuetext", stops[k][input.valueAsNumber]);
      });
      picture.src = images[frame];
      picture.alt = slider.querySelector("p").textContent = captions[frame];
    });
  }
});
